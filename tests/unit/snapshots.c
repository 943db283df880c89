#include "snapshots.h"

#include "fabric/tables.h"
#include "route/distance.h"
#include "route/shape.h"

#include <string.h>

uint32_t snapshot_node(const struct fabric *fabric, const char *name)
{
	for_each_node(fabric, node)
		if (g_str_equal(node_at(fabric, node)->description, name))
			return node;
	g_error("the snapshot has no node %s", name);
}

uint32_t snapshot_port(const struct fabric *fabric, const char *name)
{
	g_auto(GStrv) words = g_strsplit(name, ":", 2);
	uint32_t node = snapshot_node(fabric, words[0]);
	unsigned number = words[1] ? g_ascii_strtoull(words[1], NULL, 10)
				   : node_at(fabric, node)->type != NODE_SWITCH;

	g_assert_cmpuint(number, <=, node_at(fabric, node)->port_count);
	return port_index(fabric, node, number);
}

char *snapshot_port_names(const struct fabric *fabric, const GArray *ports)
{
	GString *names = g_string_new(NULL);

	for (guint i = 0; i < ports->len; i++) {
		uint32_t port = g_array_index(ports, uint32_t, i);

		g_string_append_printf(names, "%s%s:%u", i ? " " : "",
				       node_of(fabric, port)->description,
				       port_at(fabric, port)->number);
	}
	return g_string_free(names, false);
}

static void add_node(struct fabric *fabric, enum node_type type, const char *name,
		     unsigned port_count)
{
	uint64_t guid = 0x1000 + fabric->nodes->len;
	uint32_t node = fabric_add_node(fabric, type, guid, port_count);

	node_at(fabric, node)->description = fabric_intern(fabric, name, strlen(name));

	struct port *end_port = port_at(fabric, snapshot_port(fabric, name));

	end_port->guid = guid;
	end_port->lid = node + 1;
}

void snapshot_add_switch(struct fabric *fabric, const char *name, unsigned port_count)
{
	add_node(fabric, NODE_SWITCH, name, port_count);
}

void snapshot_add_host(struct fabric *fabric, const char *name, const char *switch_port)
{
	add_node(fabric, NODE_ADAPTER, name, 1);
	snapshot_link(fabric, name, switch_port);
}

void snapshot_link(struct fabric *fabric, const char *a, const char *b)
{
	uint32_t ends[] = { snapshot_port(fabric, a), snapshot_port(fabric, b) };

	fabric_link(fabric, ends[0], ends[1]);
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		struct port *port = port_at(fabric, ends[i]);

		port->state = PORT_ACTIVE;
		port->physical_state = PHYSICAL_LINK_UP;
		port->rate = (struct rate){ .lanes = 4, .speed = SPEED_HDR };
	}
}

void snapshot_unlink(struct fabric *fabric, const char *port)
{
	uint32_t near = snapshot_port(fabric, port), ends[] = { near, peer_of(fabric, near) };

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		port_at(fabric, ends[i])->peer = NONE;
		port_at(fabric, ends[i])->state = PORT_DOWN;
		port_at(fabric, ends[i])->physical_state = PHYSICAL_POLLING;
	}
}

static void route_to_host(struct fabric *fabric, uint32_t host)
{
	g_autoptr(GArray) switches = g_array_new(false, false, sizeof(uint32_t));
	g_autofree uint32_t *distances =
		switch_distances(fabric, switch_behind(fabric, host), switches);
	unsigned lid = lid_of(fabric, host);

	for (guint i = 0; i < switches->len; i++) {
		uint32_t node = g_array_index(switches, uint32_t, i);
		unsigned exits[MAX_PORT_NUMBER], count = 0;

		for_each_port_of(fabric, node, port) {
			uint32_t next = switch_behind(fabric, port);

			if (peer_of(fabric, port) == host ||
			    (next != NONE && distances[next] < distances[node]))
				exits[count++] = port_at(fabric, port)->number;
		}
		tables_set_route(tables_for(fabric, node), lid,
				 count ? exits[lid % count] : NO_ROUTE);
	}
}

void snapshot_finish(struct fabric *fabric)
{
	fabric_finish(fabric);
	fabric->topics = TOPIC_BIT(TOPIC_ROUTING);
	for_each_node(fabric, node)
		if (node_at(fabric, node)->type == NODE_SWITCH)
			tables_mark_read(tables_for(fabric, node), 0, UNICAST_BLOCKS);
	for_each_port(fabric, port) {
		if (on_switch(fabric, port) || peer_of(fabric, port) == NONE)
			continue;
		route_to_host(fabric, port);
		if (fabric->origin == NONE)
			fabric->origin = port;
	}
}

struct fabric *snapshot_tree(unsigned leaves, unsigned spines, unsigned hosts_per_leaf)
{
	struct fabric *fabric = fabric_new();

	for (unsigned spine = 0; spine < spines; spine++)
		snapshot_add_switch(fabric, label_printf("spine%u", spine).text, leaves);
	for (unsigned leaf = 0; leaf < leaves; leaf++) {
		snapshot_add_switch(fabric, label_printf("leaf%u", leaf).text,
				    hosts_per_leaf + spines);
		for (unsigned i = 0; i < hosts_per_leaf; i++)
			snapshot_add_host(fabric,
					  label_printf("node%u", leaf * hosts_per_leaf + i).text,
					  label_printf("leaf%u:%u", leaf, i + 1).text);
		for (unsigned spine = 0; spine < spines; spine++)
			snapshot_link(
				fabric,
				label_printf("leaf%u:%u", leaf, hosts_per_leaf + spine + 1).text,
				label_printf("spine%u:%u", spine, leaf + 1).text);
	}
	snapshot_finish(fabric);
	return fabric;
}

void snapshot_set_route(struct fabric *fabric, const char *switch_name, const char *host,
			unsigned port_number)
{
	tables_set_route(tables_for(fabric, snapshot_node(fabric, switch_name)),
			 lid_of(fabric, snapshot_port(fabric, host)), port_number);
}
