/* The files that say what is where: .lst, .net_dump, .ibnetdiscover and .sm. */
#include "ibdiagnet/files.h"

#include "report/ibnetdiscover.h"

#include <inttypes.h>

#define NET_DUMP_ROW "  %-10s : %-3s : %-4s : %-10s : %-3s : %-7s : %-7s : %-19s : %-6s : "
#define NET_DUMP_NEIGHBOR "%-18s : %-10s : %-4s : "

static void write_lst_end(FILE *out, const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);

	fprintf(out,
		"{ %s Ports:%02x SystemGUID:%016" PRIx64 " NodeGUID:%016" PRIx64
		" PortGUID:%016" PRIx64 " VenID:%08x DevID:%04x Rev:%08x {%s} LID:%04x PN:%02x } ",
		dump_type_name(node), node->port_count, node->system_guid, node->guid,
		port_guid_of(fabric, port), node->vendor_id, node->device_id, node->revision,
		node->description, lid_of(fabric, port), port_at(fabric, port)->number);
}

static int compare_by_guid(const void *left, const void *right, void *fabric)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = COMPARE(node_of(fabric, a)->guid, node_of(fabric, b)->guid);

	return order ? order : COMPARE(a, b);
}

void write_lst(FILE *out, const struct dump *dump)
{
	struct fabric *fabric = dump->fabric;
	g_autoptr(GArray) firsts = g_array_new(false, false, sizeof(uint32_t));

	for_each_link(fabric, port) {
		uint32_t peer = peer_of(fabric, port);

		g_array_append_vals(firsts,
				    compare_by_guid(&port, &peer, fabric) < 0 ? &port : &peer, 1);
	}
	g_array_sort_with_data(firsts, compare_by_guid, fabric);
	dump_write_head(out, dump, false);
	for (guint i = 0; i < firsts->len; i++) {
		uint32_t port = g_array_index(firsts, uint32_t, i);
		struct rate rate = link_rate(fabric, port);

		write_lst_end(out, fabric, port);
		write_lst_end(out, fabric, peer_of(fabric, port));
		fprintf(out, "PHY=%s LOG=%s SPD=%s\n", dump_width_label(rate).text,
			dump_state_name(link_state(fabric, port)), dump_speed_name(rate));
	}
	dump_write_foot(out, dump);
}

static const char *physical_name(unsigned state)
{
	static const char *const names[] = { "N/A",	 "SLEEP",   "POLL",	"DISABLE",
					     "TRAINING", "LINK UP", "RECOVERY", "PHY TEST" };

	return names[state < G_N_ELEMENTS(names) ? state : 0];
}

static void write_net_dump_row(FILE *out, const struct fabric *fabric, uint32_t index)
{
	const struct port *port = port_at(fabric, index);
	/* PortInfo's code: 1 for 256 bytes, up to 5 for 4096. */
	struct label mtu = port->mtu ? label_printf("%d", g_bit_nth_lsf(port->mtu, -1) - 7)
				     : label_printf("N/A");

	fprintf(out, NET_DUMP_ROW, dump_port_label(fabric, index).text,
		label_printf("%u", port->number).text, dump_state_name(port->state),
		physical_name(port->physical_state), mtu.text, dump_width_label(port->rate).text,
		dump_speed_name(port->rate), "N/A", "N/A");
	if (port->peer == NONE) {
		fprintf(out, NET_DUMP_NEIGHBOR "\n", "", "", "");
		return;
	}
	fprintf(out, NET_DUMP_NEIGHBOR "\"%s\"\n",
		label_printf("0x%" PRIx64, port_guid_of(fabric, port->peer)).text,
		dump_port_label(fabric, port->peer).text,
		label_printf("%u", lid_of(fabric, port->peer)).text,
		node_of(fabric, port->peer)->description);
}

void write_net_dump(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;

	dump_write_head(out, dump, true);
	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		if (node->type != NODE_SWITCH)
			continue;
		fprintf(out, "\"%s\", %s, 0x%" PRIx64 ", LID %u\n", node->description,
			node->vendor_id == VENDOR_MELLANOX ? "Mellanox" : "N/A", node->guid,
			lid_of(fabric, node->first_port));
		fprintf(out, NET_DUMP_ROW NET_DUMP_NEIGHBOR "Neighbor Description\n", "#", "IB#",
			"Sta", "PhysSta", "MTU", "LWA", "LSA", "FEC mode", "Retran",
			"Neighbor Guid", "N#", "NLID");
		for_each_port_of(fabric, index, port)
			write_net_dump_row(out, fabric, port);
		fputc('\n', out);
	}
	dump_write_foot(out, dump);
}

void write_labelled_ibnetdiscover(FILE *out, const struct dump *dump)
{
	static const struct ibnetdiscover_dialect dialect = {
		.after_keyword = "  ",
		.after_port = " ",
		.after_guid = "",
		.before_comment = "      ",
		.before_own_lid = " ",
		.port_label = dump_port_label,
	};

	dump_write_head(out, dump, true);
	for_each_node(dump->fabric, node) {
		write_ibnetdiscover_node(out, dump->fabric, node, &dialect);
		fputs("\n\n", out);
	}
	dump_write_foot(out, dump);
}

void write_sm_file(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;

	dump_write_head(out, dump, false);
	fputs("ibdiagnet fabric SM report\n", out);
	/* They are sorted by state, with those that did not answer last. */
	for (uint32_t i = 0; i < fabric->managers->len; i++) {
		const struct manager *manager = manager_at(fabric, i);
		const struct port *port = port_at(fabric, manager->port);

		if (manager->reading != READING_OK)
			break;
		if (!i || manager->state != manager[-1].state)
			fprintf(out, "\n  SM - %s\n", manager_state_name(manager));
		fprintf(out, "    Port=%u lid=0x%04x guid=%s dev=%u priority:%u\n", port->number,
			port->lid, guid_label(port->guid).text,
			node_at(fabric, port->node)->device_id, manager->priority);
	}
	dump_write_foot(out, dump);
}
