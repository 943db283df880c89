/* ibdiagnet's topology file: a block for each system, and each cable from both of its ends. */
#include "report/report.h"

#include "fabric/systems.h"

#include <string.h>

static void write_cable(FILE *out, const struct fabric *fabric, const struct system_name *names,
			uint32_t port)
{
	const struct port *near = port_at(fabric, port), *far = port_at(fabric, near->peer);
	const struct system_name *peer = &names[far->node];
	struct rate rate = link_rate(fabric, port);

	fprintf(out, "   %s/P%u -", names[near->node].part, near->number);
	if (rate.lanes)
		fprintf(out, "%ux-", rate.lanes);
	if (rate.speed)
		fprintf(out, "%sG-", speed_lane_name(rate.speed));
	fprintf(out, "> %s %s %s/P%u\n", peer->type, peer->system, peer->part, far->number);
}

void write_topology_top(FILE *out, const struct fabric *fabric)
{
	g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 16);
	g_autofree struct system_name *names = fabric_system_names(fabric, strings);
	/* Each system's nodes as a chain, from the first that belongs to it. */
	g_autofree uint32_t *next_part = g_new0(uint32_t, fabric->nodes->len + 1);
	g_autoptr(GHashTable) first_parts = g_hash_table_new(NULL, NULL);

	for (uint32_t node = fabric->nodes->len; node--;) {
		if (node_at(fabric, node)->type == NODE_AGGREGATION)
			continue;
		next_part[node] =
			GPOINTER_TO_UINT(g_hash_table_lookup(first_parts, names[node].system)) - 1;
		g_hash_table_insert(first_parts, (char *)names[node].system,
				    GUINT_TO_POINTER(node + 1));
	}
	fprintf(out, "# Topology file written by ibvet %s\n", IBVET_VERSION);
	for_each_node(fabric, first) {
		if (GPOINTER_TO_UINT(g_hash_table_lookup(first_parts, names[first].system)) !=
		    first + 1)
			continue;
		fprintf(out, "\n%s %s\n", names[first].type, names[first].system);
		for (uint32_t node = first; node != NONE; node = next_part[node])
			for_each_port_of(fabric, node, port)
				if (peer_of(fabric, port) != NONE &&
				    !link_is_internal(fabric, port))
					write_cable(out, fabric, names, port);
	}
}
