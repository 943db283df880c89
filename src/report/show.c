#include "report/show.h"

#include "fabric/names.h"
#include "fabric/planes.h"
#include "fabric/values.h"
#include "report/cells.h"

#include <string.h>

static void shown_node_rows(const void *source, struct row *row)
{
	const struct shown *shown = source;

	for (guint i = 0; i < shown->nodes->len; i++)
		put_node_row(row, shown->fabric, g_array_index(shown->nodes, uint32_t, i));
}

static const struct table shown_nodes_table = { "nodes", NODE_COLUMNS, shown_node_rows };

static void put_label_unless_empty(struct row *row, struct label label)
{
	if (*label.text)
		put_label(row, label);
	else
		put_null(row);
}

static void put_port_settings(struct row *row, const struct fabric *fabric, uint32_t index)
{
	const struct port *port = port_at(fabric, index);
	const struct port *end_port = port_at(fabric, end_port_of(fabric, index));
	struct label empty = { "" };

	put_label_unless_empty(row, port_panel_label(fabric, index));
	put_text(row, port->state ? port_state_name(port->state) : NULL);
	put_text(row, port->physical_state ? physical_state_name(port->physical_state) : NULL);
	put_rate(row, port->rate);
	put_label_unless_empty(row, widths_label(port->enabled));
	mark_as_list(row);
	put_label_unless_empty(row, widths_label(port->supported));
	mark_as_list(row);
	put_label_unless_empty(row, speeds_label(port->enabled));
	mark_as_list(row);
	put_label_unless_empty(row, speeds_label(port->supported));
	mark_as_list(row);
	put_integer_if(row, port->mtu, port->mtu);
	put_integer_if(row, port->vls, port->vls);
	put_label_unless_empty(row, end_port->guid ? guid_label(end_port->guid) : empty);
	put_lid(row, fabric, index);
	put_integer_if(row, end_port->lid, end_port->lmc);
	put_integer_if(row, end_port->sm_lid, end_port->sm_lid);
	put_integer_if(row, end_port->capabilities, end_port->m_key_lease);
	put_integer_if(row, end_port->capabilities, end_port->m_key_protection);
	put_label_unless_empty(row, end_port->capabilities
					    ? label_printf("0x%08x", end_port->capabilities)
					    : empty);
}

/* `text` holds the last cell's text until the row ends. */
typedef void counter_cells(struct row *row, const struct counters *counters, GString *text);

static void port_rows_with(const struct shown *shown, struct row *row, counter_cells *put_rest)
{
	const struct fabric *fabric = shown->fabric;
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < shown->ports->len; i++) {
		uint32_t port = g_array_index(shown->ports, uint32_t, i);

		put_end(row, fabric, port);
		put_port_settings(row, fabric, port);
		put_end(row, fabric, peer_of(fabric, port));
		put_rest(row, counters_of(fabric, port), text);
		row_end(row);
	}
}

static void shown_port_rows(const void *source, struct row *row)
{
	port_rows_with(source, row, put_all_counters);
}

#define SETTING_COLUMNS                                                                 \
	"cage,state,physical_state,width,speed,gbps,enabled_widths,supported_widths,"   \
	"enabled_speeds,supported_speeds,mtu,vls,port_guid,lid,lmc,sm_lid,m_key_lease," \
	"m_key_protection,capabilities"

const struct table shown_ports_table = { "ports",
					 END_COLUMNS "," SETTING_COLUMNS "," PEER_COLUMNS
						     ",status," COUNTER_COLUMNS,
					 shown_port_rows };

static void port_overview_rows(const void *source, struct row *row)
{
	port_rows_with(source, row, put_error_list);
}

static const struct table port_overview_table = {
	"ports", END_COLUMNS "," SETTING_COLUMNS "," PEER_COLUMNS ",errors", port_overview_rows
};

static bool is_whole_switch(const struct fabric *fabric, struct selection selection)
{
	return selection.port == NONE && node_at(fabric, selection.node)->type == NODE_SWITCH;
}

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

struct shown shown_new(const struct fabric *fabric, const struct selection *selections, guint count)
{
	struct shown shown = { fabric, g_array_new(false, false, sizeof(uint32_t)),
			       g_array_new(false, false, sizeof(uint32_t)) };

	for (guint i = 0; i < count; i++) {
		g_array_append_val(shown.nodes, selections[i].node);
		add_ports(fabric, selections[i], shown.ports);
	}
	return shown;
}

void shown_clear(struct shown *shown)
{
	g_array_unref(shown->nodes);
	g_array_unref(shown->ports);
}

/* By port, where port 0 stands for its node. Free it. */
static bool *mark_shown(const struct shown *shown)
{
	bool *marks = g_new0(bool, shown->fabric->ports->len);

	for (guint i = 0; i < shown->nodes->len; i++)
		marks[port_index(shown->fabric, g_array_index(shown->nodes, uint32_t, i), 0)] =
			true;
	for (guint i = 0; i < shown->ports->len; i++)
		marks[g_array_index(shown->ports, uint32_t, i)] = true;
	return marks;
}

void write_shown_json(FILE *out, const struct shown *shown)
{
	struct json_writer writer = { .out = out };
	g_autofree bool *marks = mark_shown(shown);

	json_begin_object(&writer, NULL);
	json_put_members(&writer, json_new_head());
	json_put_tables(&writer,
			(const struct table *[]){ &shown_nodes_table, &shown_ports_table, NULL },
			shown);
	json_put_values(&writer, shown->fabric, marks);
	json_end_object(&writer);
}

struct shown_port {
	const struct fabric *fabric;
	uint32_t port;
};

static void value_rows(const void *source, struct row *row)
{
	const struct shown_port *shown = source;

	for_each_value(shown->fabric, shown->port, value) {
		const char *unit = strstr(value->name, "_mw");

		if (unit && strstr(value->name, "x_power_") && value_number(value) > 0) {
			put_label(row, label_printf("%.*s_dbm%s", (int)(unit - value->name),
						    value->name, unit + strlen("_mw")));
			put_cell(row, CELL_REAL)->real = dbm_of(value_number(value));
		} else {
			put_text(row, value->name);
			put_value(row, value);
		}
		row_end(row);
	}
}

static void write_values(FILE *out, const struct shown *shown)
{
	static const struct table table = { "values", "key,value", value_rows };
	g_autofree bool *marks = mark_shown(shown);

	for_each_port(shown->fabric, port) {
		if (!marks[port] || !first_value(shown->fabric, port))
			continue;
		fprintf(out, "\nFrom plugins, for %s:\n", port_label(shown->fabric, port).text);
		table_write_lines(out, &table, &(struct shown_port){ shown->fabric, port },
				  table.columns);
	}
}

static void write_selection(FILE *out, const struct fabric *fabric, struct selection selection)
{
	g_auto(Shown) shown = shown_new(fabric, &selection, 1);

	table_write_sideways(out, &shown_nodes_table, &shown, "node");
	fputc('\n', out);
	if (is_whole_switch(fabric, selection)) {
		table_write_lines(
			out, &port_overview_table, &shown,
			"port,cage,state,physical_state,width,speed,peer_name,peer_port,errors");
		g_array_set_size(shown.ports, 0);
	} else {
		table_write_sideways(out, &shown_ports_table, &shown,
				     "node,guid,peer_node,peer_guid,peer_name,peer_port");
	}
	write_values(out, &shown);
}

struct shown_adapters {
	const struct fabric *fabric;
	const GArray *selections;
};

static void put_adapter_row(struct row *row, const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);
	uint32_t peer = peer_of(fabric, port);
	enum port_state state = link_state(fabric, port);
	struct long_label name =
		node->port_count > (fabric->plane_ports ? MAX(node->plane_count, 1) : 1)
			? port_label(fabric, port)
			: node_label(node);
	struct long_label peer_name =
		peer == NONE ? (struct long_label){ "" } : port_label(fabric, peer);
	g_autoptr(GString) errors = g_string_new(NULL);
	g_autoptr(GString) peer_errors = g_string_new(NULL);

	put_text(row, name.text);
	put_lid(row, fabric, port);
	put_text(row, state ? port_state_name(state) : NULL);
	put_rate(row, link_rate(fabric, port));
	put_text(row, peer_name.text);
	put_text(row, node->firmware);
	put_error_list(row, counters_of(fabric, port), errors);
	if (peer == NONE)
		put_null(row);
	else
		put_error_list(row, counters_of(fabric, peer), peer_errors);
	row_end(row);
}

static void adapter_rows(const void *source, struct row *row)
{
	const struct shown_adapters *shown = source;

	for (guint i = 0; i < shown->selections->len; i++) {
		struct selection selection = g_array_index(shown->selections, struct selection, i);

		for_each_port_of(shown->fabric, selection.node, port)
			if (selection.port == NONE ? is_attached_end_port(shown->fabric, port)
						   : selection.port == port)
				put_adapter_row(row, shown->fabric, port);
	}
}

static bool has_counters(const struct shown *shown)
{
	for (guint i = 0; i < shown->ports->len; i++)
		if (counters_of(shown->fabric, g_array_index(shown->ports, uint32_t, i))->reading !=
		    READING_NOT_ASKED)
			return true;
	return false;
}

static void write_adapters(FILE *out, const struct fabric *fabric, const GArray *selections,
			   bool wants_values)
{
	static const struct table table = {
		"adapters", "adapter,lid,state,width,speed,gbps,peer,firmware,errors,peer_errors",
		adapter_rows
	};
	g_auto(Shown) shown =
		shown_new(fabric, (struct selection *)selections->data, selections->len);

	table_write_lines(out, &table, &(struct shown_adapters){ fabric, selections },
			  "adapter,lid,state,width,speed,peer,firmware,errors,peer_errors");
	fprintf(out, "\n%u adapters. Name one to see all of its settings and counters.\n",
		selections->len);
	if (!has_counters(&shown))
		fputs("Not checked: counters.\n", out);
	if (wants_values)
		write_values(out, &shown);
}

static bool are_several_adapters(const struct fabric *fabric, const GArray *selections)
{
	for (guint i = 0; i < selections->len; i++)
		if (node_at(fabric, g_array_index(selections, struct selection, i).node)->type !=
		    NODE_ADAPTER)
			return false;
	return selections->len > 1;
}

void write_selections(FILE *out, const struct fabric *fabric, const GArray *selections,
		      bool wants_values)
{
	bool is_list = are_several_adapters(fabric, selections);

	if (is_list)
		write_adapters(out, fabric, selections, wants_values);
	for (guint i = 0; !is_list && i < selections->len; i++) {
		if (i)
			fputc('\n', out);
		write_selection(out, fabric, g_array_index(selections, struct selection, i));
	}
	if (fabric->plane_ports &&
	    node_at(fabric, g_array_index(selections, struct selection, 0).node)->plane_count)
		fputs("Lanes and counters are summed over the planes; --planes shows each.\n", out);
}
