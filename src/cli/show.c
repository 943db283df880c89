/* ibvet show */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/source.h"
#include "cli/wire.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "fabric/summary.h"
#include "fabric/values.h"
#include "mad/local_port.h"
#include "report/table.h"

static void local_port_rows(const struct report *report, struct row *row)
{
	const GArray *ports = report->records;

	for (guint i = 0; i < ports->len; i++) {
		const struct local_port *port = &g_array_index(ports, struct local_port, i);
		bool has_lid = g_str_equal(port->link_layer, "InfiniBand") && port->lid;

		put_text(row, port->device);
		put_integer(row, port->number);
		put_text(row, port->unreadable ? "unreadable" : port->link_layer);
		put_text(row, port_state_name(port->state));
		put_text(row, physical_state_name(port->physical_state));
		put_integer_if(row, port->state > PORT_DOWN, port->gbps);
		put_integer_if(row, has_lid, port->lid);
		put_integer_if(row, has_lid, port->lmc);
		put_integer_if(row, has_lid, port->sm_lid);
		put_label(row, guid_label(port->guid));
		put_label(row, guid_label(port->node_guid));
		put_label(row, guid_label(port->system_guid));
		put_label(row, label_printf("0x%08x", port->capabilities));
		put_text(row, port->model);
		put_text(row, port->firmware);
		put_text(row, port->hardware);
		row_end(row);
	}
}

static int show_local_ports(const struct options *options, GError **error)
{
	static const struct table table = {
		"local_ports",
		"device,port,link_layer,state,physical_state,gbps,lid,lmc,"
		"sm_lid,port_guid,guid,system_guid,capabilities,model,firmware,hardware",
		local_port_rows
	};
	g_autoptr(GArray) ports = local_ports(options->device, options->port);
	struct report report = { .records = ports };

	if (!ports->len) {
		fail(error, options->device || options->port >= 0
				    ? "this machine has no port that -C and -P name"
				    : "this machine has no RDMA device, or no driver is loaded");
		return EXIT_COULD_NOT_RUN;
	}
	if (format_is(options, "json"))
		tables_write_json(stdout, (const struct table *[]){ &table, NULL }, &report);
	else if (format_is(options, "csv"))
		table_write_csv(stdout, &table, &report);
	else if (ports->len <= 2)
		table_write_sideways(stdout, &table, &report, "");
	else
		table_write_lines(
			stdout, &table, &report,
			"device,port,link_layer,state,physical_state,gbps,lid,sm_lid,port_guid,"
			"firmware");
	return 0;
}

static bool is_whole_switch(const struct fabric *fabric, struct selection selection)
{
	return selection.port == NONE && node_at(fabric, selection.node)->type == NODE_SWITCH;
}

/* A whole switch's ports come alone; any other port is followed by its peer. */
static void add_ports(const struct fabric *fabric, struct selection selection, GArray *ports)
{
	for_each_port_of(fabric, selection.node, port) {
		if (is_whole_switch(fabric, selection)) {
			g_array_append_val(ports, port);
		} else if (selection.port == NONE ? is_attached_end_port(fabric, port)
						  : selection.port == port) {
			g_array_append_val(ports, port);
			if (peer_of(fabric, port) != NONE)
				g_array_append_vals(ports, &port_at(fabric, port)->peer, 1);
		}
	}
}

static void value_rows(const struct report *report, struct row *row)
{
	for_each_value(report->fabric, *(const uint32_t *)report->records, value) {
		put_text(row, value->name);
		put_value(row, value);
		row_end(row);
	}
}

static void print_values(const struct fabric *fabric, uint32_t port)
{
	static const struct table table = { "values", "key,value", value_rows };

	printf("\nFrom plugins, for %s:\n", port_label(fabric, port).text);
	table_write_lines(stdout, &table, &(struct report){ .fabric = fabric, .records = &port },
			  table.columns);
}

static void print_selection(const struct fabric *fabric, struct selection selection)
{
	g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));
	struct report report = { .fabric = fabric, .shown_nodes = nodes, .shown_ports = ports };

	g_array_append_val(nodes, selection.node);
	add_ports(fabric, selection, ports);
	table_write_sideways(stdout, &shown_nodes_table, &report, "node");
	putchar('\n');
	if (is_whole_switch(fabric, selection))
		table_write_lines(
			stdout, &port_overview_table, &report,
			"port,cage,state,physical_state,width,speed,peer_name,peer_port,errors");
	else
		table_write_sideways(stdout, &shown_ports_table, &report,
				     "node,guid,peer_node,peer_guid,peer_name,peer_port");
	if (is_whole_switch(fabric, selection))
		g_array_set_size(ports, 0);
	for_each_port(fabric, port)
		if (shows_values_of(&report, port))
			print_values(fabric, port);
}

static void print(const struct options *options, const struct report *report,
		  const GArray *selections)
{
	if (format_is(options, "json"))
		tables_write_json(stdout,
				  (const struct table *[]){ &shown_nodes_table, &shown_ports_table,
							    &values_table, NULL },
				  report);
	else if (format_is(options, "csv"))
		table_write_csv(stdout, &shown_ports_table, report);
	else
		for (guint i = 0; i < selections->len; i++) {
			if (i)
				putchar('\n');
			print_selection(report->fabric,
					g_array_index(selections, struct selection, i));
		}
}

static int show_selected(const struct options *options, struct wire *wire, struct fabric *fabric,
			 GError **error)
{
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));
	g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));
	g_autofree bool *selected = g_new0(bool, fabric->ports->len);
	g_autofree bool *selected_nodes = g_new0(bool, fabric->nodes->len);
	struct report report = { .fabric = fabric, .shown_nodes = nodes, .shown_ports = ports };
	bool unread = false;

	if (!fabric_select(fabric, options->operands->pdata[0], selections, error)) {
		if (fabric_has_gaps(fabric) || fabric->cut_short)
			g_prefix_error(error,
				       "part of the fabric is out of reach, and in the rest ");
		return EXIT_COULD_NOT_RUN;
	}
	for (guint i = 0; i < selections->len; i++) {
		struct selection selection = g_array_index(selections, struct selection, i);

		g_array_append_val(nodes, selection.node);
		add_ports(fabric, selection, ports);
	}
	for (guint i = 0; i < ports->len; i++) {
		uint32_t port = g_array_index(ports, uint32_t, i);

		selected[port] = selected_nodes[port_at(fabric, port)->node] = true;
	}
	if (wire &&
	    !(wire_read_counters(wire, fabric, selected, 0, error) &&
	      wire_ask_plugins(wire, options->phy ? SCAN_PHY : 0, fabric, selected_nodes, error)))
		return EXIT_COULD_NOT_RUN;
	print(options, &report, selections);
	for_each_port(fabric, port)
		unread |= selected[port] && counters_of(fabric, port)->reading > READING_REFUSED;
	return unread ? SEVERITY_WARNING : 0;
}

int run_show(const struct options *options, GError **error)
{
	bool offline = options->sources->len;

	if (!options->operands->len && !offline)
		return show_local_ports(options, error);
	if (!options->operands->len) {
		fail(error, "name the node to show from that file");
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Wire) wire = offline ? NULL : wire_open(options, error);
	g_autoptr(Fabric) fabric = offline ? source_or_scan(options, 0, error)
				   : wire  ? wire_scan(wire, 0, error)
					   : NULL;

	return fabric ? show_selected(options, wire, fabric, error) : EXIT_COULD_NOT_RUN;
}
