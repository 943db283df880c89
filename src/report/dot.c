/* A Graphviz graph, with a row for each tier and the hosts at the bottom. */
#include "report/report.h"

#include "fabric/joined.h"
#include "fabric/names.h"

static void write_node(FILE *out, const struct fabric *fabric, uint32_t node)
{
	g_autoptr(GString) label = g_string_new(node_label(node_at(fabric, node)).text);

	g_string_replace(label, "\\", "\\\\", 0);
	g_string_replace(label, "\"", "\\\"", 0);
	g_string_replace(label, "&", "&amp;", 0);
	fprintf(out, "\t\tn%u [label=\"%s\", shape=%s];\n", node, label->str,
		node_at(fabric, node)->type == NODE_SWITCH ? "box" : "ellipse");
}

void write_dot(FILE *out, const struct run *run)
{
	g_autoptr(Joined) fabric = joined_new(run->fabric);
	const struct shape *shape = run->analysis->shape;

	fputs("graph fabric {\n\tranksep=2;\n\tsplines=line;\n", out);
	for (unsigned tier = shape->tier_count + 1; tier--;) {
		fprintf(out, "\t{\n%s", shape->tier_count ? "\t\trank=same;\n" : "");
		for_each_node(fabric, node)
			if (shape->tier_of[node] == tier && !is_later_chip(fabric, node) &&
			    node_at(fabric, node)->type != NODE_AGGREGATION)
				write_node(out, fabric, node);
		fputs("\t}\n", out);
	}
	for_each_link(fabric, port) {
		const struct port *a = port_at(fabric, port), *b = port_at(fabric, a->peer);
		/* dot puts an edge's first node above its second. */
		const struct port *upper =
					  shape->tier_of[b->node] > shape->tier_of[a->node] ? b : a,
				  *lower = upper == a ? b : a;

		if (node_at(fabric, b->node)->type != NODE_AGGREGATION)
			fprintf(out, "\tn%u -- n%u [tooltip=\"port %u to port %u, %s\"];\n",
				upper->node, lower->node, upper->number, lower->number,
				rate_label(link_rate(fabric, port)).text);
	}
	fputs("}\n", out);
}
