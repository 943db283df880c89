/* The forwarding tables: .fdbs and .mcfdbs. */
#include "ibdiagnet/files.h"

#include "fabric/tables.h"

/* A reader tells a file that was cut short by its last table ending before the others. */
static unsigned highest_lid(const struct fabric *fabric)
{
	unsigned highest = 0;

	for_each_node(fabric, node) {
		const struct switch_tables *tables = node_at(fabric, node)->tables;

		for (unsigned lid = highest + 1; tables && lid < tables->unicast->len; lid++)
			if (tables->unicast->data[lid] != NO_ROUTE)
				highest = lid;
	}
	return highest;
}

void write_fdbs(FILE *out, const struct dump *dump)
{
	unsigned highest = highest_lid(dump->fabric);

	dump_write_head(out, dump, false);
	for_each_node(dump->fabric, index) {
		const struct node *node = node_at(dump->fabric, index);

		if (!tables_are_whole(node->tables))
			continue;
		fprintf(out,
			"osm_ucast_mgr_dump_ucast_routes: Switch %s\n"
			"LID    : Port : Hops : Optimal\n",
			guid_label(node->guid).text);
		for (unsigned lid = 1; lid <= highest; lid++) {
			unsigned port = tables_route(node->tables, lid);

			/* A switch does not know the last two columns, but parsers need them. */
			if (port == NO_ROUTE)
				fprintf(out, "0x%04X : UNREACHABLE\n", lid);
			else
				fprintf(out, "0x%04X : %03u  : 00   : yes\n", lid, port);
		}
		fputc('\n', out);
	}
	dump_write_foot(out, dump);
}

void write_mcfdbs(FILE *out, const struct dump *dump)
{
	dump_write_head(out, dump, false);
	for_each_node(dump->fabric, index) {
		const struct node *node = node_at(dump->fabric, index);

		if (!node->tables || !node->tables->has_multicast)
			continue;
		fprintf(out, "Switch %s\nLID    : Out Port(s)\n", guid_label(node->guid).text);
		for (guint i = 0; i < node->tables->multicast->len; i++) {
			const struct multicast_entry *entry =
				&g_array_index(node->tables->multicast, struct multicast_entry, i);

			fprintf(out, "0x%04X :", multicast_group(entry));
			for (unsigned port = 0; port <= node->port_count; port++)
				if (multicast_leaves_by(entry, port))
					fprintf(out, " 0x%03X ", port);
			fputc('\n', out);
		}
		fputc('\n', out);
	}
	dump_write_foot(out, dump);
}
