#include "report/trace.h"

#include "fabric/names.h"

/* The first of the slowest links, or NONE if no rate is known. `*is_alone`: some other link is
 * faster. */
static uint32_t find_bottleneck(const struct fabric *fabric, const struct path *path,
				bool *is_alone)
{
	uint32_t slowest = NONE;
	double least = 0, most = 0;

	for (guint hop = 0; hop < path->exits->len; hop++) {
		double gbps = rate_gbps(link_rate(fabric, path_exit_at(path, hop)));

		most = MAX(most, gbps);
		if (gbps > 0 && (slowest == NONE || gbps < least)) {
			slowest = path_exit_at(path, hop);
			least = gbps;
		}
	}
	*is_alone = least < most;
	return slowest;
}

static void hop_rows(const void *source, struct row *row)
{
	const struct trace *trace = source;
	const struct fabric *fabric = trace->fabric;
	g_autoptr(GString) errors = g_string_new(NULL);
	g_autoptr(GString) peer_errors = g_string_new(NULL);

	for (const struct direction *direction = trace->directions; direction->name; direction++)
		for (guint hop = 0; hop < direction->path.exits->len; hop++) {
			uint32_t port = path_exit_at(&direction->path, hop);

			put_text(row, direction->name);
			put_integer(row, hop + 1);
			put_end(row, fabric, port);
			put_end(row, fabric, peer_of(fabric, port));
			put_rate(row, link_rate(fabric, port));
			put_text(row, routes_adaptively(node_of(fabric, port)) ? "adaptive" : NULL);
			put_error_list(row, counters_of(fabric, port), errors);
			put_error_list(row, counters_of(fabric, peer_of(fabric, port)),
				       peer_errors);
			row_end(row);
		}
}

const struct table hops_table = {
	"hops",
	"direction,hop,node,guid,name,port,peer_node,peer_guid,peer_name,peer_port,width,speed,"
	"gbps,routing,errors,peer_errors",
	hop_rows
};

static void path_rows(const void *source, struct row *row)
{
	const struct trace *trace = source;
	const struct fabric *fabric = trace->fabric;

	for (const struct direction *direction = trace->directions; direction->name; direction++) {
		const struct path *path = &direction->path;
		uint32_t slowest = find_bottleneck(fabric, path, &(bool){ false });

		put_text(row, direction->name);
		put_text(row, node_of(fabric, direction->from.port)->name);
		put_text(row, node_of(fabric, direction->to.port)->name);
		put_integer(row, direction->to.lid);
		put_text(row, fate_name(path->fate));
		put_integer(row, path->exits->len);
		put_text(row, path->is_adaptive ? "adaptive" : NULL);
		put_end(row, fabric, slowest);
		put_rate(row, slowest == NONE ? (struct rate){ 0 } : link_rate(fabric, slowest));
		put_end(row, fabric, path->fate == FATE_DELIVERED ? NONE : path->last);
		row_end(row);
	}
}

const struct table paths_table = {
	"paths",
	"direction,from,to,lid,result,links,routing,bottleneck_node,bottleneck_guid,"
	"bottleneck_name,bottleneck_port,width,speed,gbps,last_node,last_guid,last_name,last_port",
	path_rows
};

static void write_direction(FILE *out, const struct fabric *fabric,
			    const struct direction *direction)
{
	const struct path *path = &direction->path;
	bool is_alone;
	uint32_t slowest = find_bottleneck(fabric, path, &is_alone);

	fprintf(out, "%s -> %s (LID %u)\n", node_label(node_of(fabric, direction->from.port)).text,
		node_label(node_of(fabric, direction->to.port)).text, direction->to.lid);
	if (path->exits->len)
		table_write_lines(
			out, &hops_table, &(struct trace){ fabric, { *direction } },
			"hop,name,port,peer_name,peer_port,width,speed,routing,errors,peer_errors");
	if (path->fate != FATE_DELIVERED)
		fprintf(out, "%s at %s: packets %s.\n",
			path->fate == FATE_UNKNOWN ? "Unknown" : "Broken",
			port_label(fabric, path->last).text, fate_text(path->fate));
	else if (slowest != NONE && is_alone)
		fprintf(out, "Bottleneck: %s <-> %s, at %s (%.4g Gb/s).\n",
			port_label(fabric, slowest).text,
			port_label(fabric, peer_of(fabric, slowest)).text,
			rate_label(link_rate(fabric, slowest)).text,
			rate_gbps(link_rate(fabric, slowest)));
	else if (slowest != NONE)
		fprintf(out, "No bottleneck: every link carries %.4g Gb/s.\n",
			rate_gbps(link_rate(fabric, slowest)));
	if (path->is_adaptive)
		fputs("Adaptive routing is on: this is the tables' path, and packets may take "
		      "others.\n",
		      out);
}

void write_trace(FILE *out, const struct trace *trace)
{
	write_direction(out, trace->fabric, &trace->directions[0]);
	fputc('\n', out);
	write_direction(out, trace->fabric, &trace->directions[1]);
	if (!(trace->fabric->topics & TOPIC_BIT(TOPIC_COUNTERS)))
		fputs("\nNot checked: counters.\n", out);
}
