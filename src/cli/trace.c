/* ibvet trace */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/source.h"
#include "cli/wire.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "report/table.h"

#include <string.h>

struct trace_end {
	uint32_t port;
	unsigned lid;
};

struct direction {
	const char *name;
	struct trace_end from, to;
	struct path path;
};

static bool find_endpoint(const struct fabric *fabric, const char *text, struct trace_end *endpoint,
			  GError **error)
{
	enum {
		GUID_DIGITS = 16
	};
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));

	if (!fabric_select(fabric, text, selections, error))
		return false;

	struct selection chosen = g_array_index(selections, struct selection, 0);
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2) || strlen(text) == GUID_DIGITS;
	char *rest;
	guint64 number = g_ascii_strtoull(text, &rest, is_hex ? 16 : 10);

	if (selections->len > 1)
		return fail(error, "'%s' is %u nodes; name one, such as '%s'", text,
			    selections->len,
			    node_at(fabric, chosen.node)->name_is_shared
				    ? guid_label(node_at(fabric, chosen.node)->guid).text
				    : node_at(fabric, chosen.node)->name);
	endpoint->port = chosen.port == NONE ? node_main_port(fabric, chosen.node)
					     : end_port_of(fabric, chosen.port);
	endpoint->lid = lid_of(fabric, endpoint->port);
	/* A port's own GUID or LID picks that port, and under an LMC that very LID. */
	for (unsigned i = 0; number && !*rest && i <= node_at(fabric, chosen.node)->port_count;
	     i++) {
		const struct port *port = port_at(fabric, port_index(fabric, chosen.node, i));

		if (port->lid && number >= port->lid && number < port->lid + (1U << port->lmc))
			*endpoint =
				(struct trace_end){ port_index(fabric, chosen.node, i), number };
		else if (port->guid == number)
			*endpoint =
				(struct trace_end){ port_index(fabric, chosen.node, i), port->lid };
	}
	return is_unicast_lid(endpoint->lid) ||
	       fail(error, "%s has no LID, so nothing is routed to it",
		    port_label(fabric, endpoint->port).text);
}

/* Live, each switch on the way is asked for the one block that holds the LID. */
static bool follow(struct wire *wire, struct fabric *fabric, struct direction *direction,
		   GError **error)
{
	for (uint32_t asked = NONE;;) {
		direction->path = path_trace(fabric, direction->from.port, direction->to.port,
					     direction->to.lid);
		if (!wire || direction->path.fate != FATE_UNKNOWN || direction->path.last == asked)
			return true;
		asked = direction->path.last;
		if (!wire_read_route(wire, fabric, port_at(fabric, asked)->node, direction->to.lid,
				     error))
			return false;
		path_clear(&direction->path);
	}
}

static uint32_t exit_at(const struct path *path, guint hop)
{
	return g_array_index(path->exits, uint32_t, hop);
}

/* The first of the slowest links, or NONE if no rate is known. `*is_alone`: some other link is
 * faster. */
static uint32_t find_bottleneck(const struct fabric *fabric, const struct path *path,
				bool *is_alone)
{
	uint32_t slowest = NONE;
	double least = 0, most = 0;

	for (guint hop = 0; hop < path->exits->len; hop++) {
		double gbps = rate_gbps(link_rate(fabric, exit_at(path, hop)));

		most = MAX(most, gbps);
		if (gbps > 0 && (slowest == NONE || gbps < least)) {
			slowest = exit_at(path, hop);
			least = gbps;
		}
	}
	*is_alone = least < most;
	return slowest;
}

static void hop_rows(const struct report *report, struct row *row)
{
	const struct fabric *fabric = report->fabric;
	g_autoptr(GString) errors = g_string_new(NULL);
	g_autoptr(GString) peer_errors = g_string_new(NULL);

	for (const struct direction *direction = report->records; direction->name; direction++)
		for (guint hop = 0; hop < direction->path.exits->len; hop++) {
			uint32_t port = exit_at(&direction->path, hop);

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

static const struct table hops_table = {
	"hops",
	"direction,hop,node,guid,name,port,peer_node,peer_guid,peer_name,peer_port,width,speed,"
	"gbps,routing,errors,peer_errors",
	hop_rows
};

static void path_rows(const struct report *report, struct row *row)
{
	const struct fabric *fabric = report->fabric;

	for (const struct direction *direction = report->records; direction->name; direction++) {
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

static const struct table paths_table = {
	"paths",
	"direction,from,to,lid,result,links,routing,bottleneck_node,bottleneck_guid,"
	"bottleneck_name,bottleneck_port,width,speed,gbps,last_node,last_guid,last_name,last_port",
	path_rows
};

static void print_direction(const struct fabric *fabric, const struct direction *direction)
{
	const struct path *path = &direction->path;
	bool is_alone;
	uint32_t slowest = find_bottleneck(fabric, path, &is_alone);

	printf("%s -> %s (LID %u)\n", node_label(node_of(fabric, direction->from.port)).text,
	       node_label(node_of(fabric, direction->to.port)).text, direction->to.lid);
	if (path->exits->len)
		table_write_lines(
			stdout, &hops_table,
			&(struct report){ .fabric = fabric,
					  .records = (struct direction[2]){ *direction } },
			"hop,name,port,peer_name,peer_port,width,speed,routing,errors,peer_errors");
	if (path->fate != FATE_DELIVERED)
		printf("%s at %s: packets %s.\n", path->fate == FATE_UNKNOWN ? "Unknown" : "Broken",
		       port_label(fabric, path->last).text, fate_text(path->fate));
	else if (slowest != NONE && is_alone)
		printf("Bottleneck: %s <-> %s, at %s (%.4g Gb/s).\n",
		       port_label(fabric, slowest).text,
		       port_label(fabric, peer_of(fabric, slowest)).text,
		       rate_label(link_rate(fabric, slowest)).text,
		       rate_gbps(link_rate(fabric, slowest)));
	else if (slowest != NONE)
		printf("No bottleneck: every link carries %.4g Gb/s.\n",
		       rate_gbps(link_rate(fabric, slowest)));
	if (path->is_adaptive)
		puts("Adaptive routing is on: this is the tables' path, and packets may take "
		     "others.");
}

static int conclude_trace(const struct options *options, struct wire *wire, struct fabric *fabric,
			  const struct direction *directions, GError **error)
{
	g_autofree bool *selected = g_new0(bool, fabric->ports->len);
	struct report report = { .fabric = fabric, .records = directions };
	int status = 0;

	for (const struct direction *direction = directions; direction->name; direction++) {
		for (guint hop = 0; hop < direction->path.exits->len; hop++)
			selected[exit_at(&direction->path, hop)] =
				selected[peer_of(fabric, exit_at(&direction->path, hop))] = true;
		if (direction->path.fate != FATE_DELIVERED)
			status = MAX(status, direction->path.fate == FATE_UNKNOWN ? SEVERITY_WARNING
										  : SEVERITY_ERROR);
	}
	if (wire && !wire_read_counters(wire, fabric, selected, 0, error))
		return EXIT_COULD_NOT_RUN;
	for_each_port(fabric, port)
		if (selected[port] && counters_of(fabric, port)->reading > READING_REFUSED)
			status = MAX(status, SEVERITY_WARNING);
	if (format_is(options, "json")) {
		tables_write_json(stdout,
				  (const struct table *[]){ &paths_table, &hops_table, NULL },
				  &report);
	} else if (format_is(options, "csv")) {
		table_write_csv(stdout, &hops_table, &report);
	} else {
		print_direction(fabric, &directions[0]);
		putchar('\n');
		print_direction(fabric, &directions[1]);
		if (!(fabric->topics & 1U << TOPIC_COUNTERS))
			puts("\nNot checked: counters.");
	}
	return status;
}

int run_trace(const struct options *options, GError **error)
{
	bool offline = options->sources->len;
	struct trace_end source = { 0 }, destination = { 0 };

	if (options->operands->len < 2) {
		fail(error,
		     "name the source and the destination, as in 'ibvet trace node01 node02'");
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Wire) wire = offline ? NULL : wire_open(options, error);
	g_autoptr(Fabric) fabric = offline ? source_or_scan(options, 0, error)
				   : wire  ? wire_scan(wire, 0, error)
					   : NULL;

	if (!fabric || !find_endpoint(fabric, options->operands->pdata[0], &source, error) ||
	    !find_endpoint(fabric, options->operands->pdata[1], &destination, error))
		return EXIT_COULD_NOT_RUN;
	if (source.port == destination.port) {
		fail(error, "the source and the destination are the same port, %s",
		     port_label(fabric, source.port).text);
		return EXIT_COULD_NOT_RUN;
	}
	if (offline && !(fabric->topics & 1U << TOPIC_ROUTING)) {
		fail(error,
		     "%s has no forwarding tables; add them with a second --from, or store them "
		     "with 'scan --routing'",
		     fabric->source);
		return EXIT_COULD_NOT_RUN;
	}

	struct direction directions[3] = { { "forward", source, destination, { 0 } },
					   { "back", destination, source, { 0 } } };
	int status = follow(wire, fabric, &directions[0], error) &&
				     follow(wire, fabric, &directions[1], error)
			     ? conclude_trace(options, wire, fabric, directions, error)
			     : EXIT_COULD_NOT_RUN;

	path_clear(&directions[0].path);
	path_clear(&directions[1].path);
	return status;
}
