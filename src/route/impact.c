#include "route/impact.h"

#include "fabric/hosts.h"
#include "fabric/names.h"
#include "route/shape.h"

/* For each port, whether `end` reaches it without its own link. Free it. */
static bool *side_of(const struct fabric *fabric, uint32_t end)
{
	bool *side = g_new0(bool, fabric->ports->len);
	/* A link that is stuck in Init is no stand-in for an Active one. */
	enum port_state needed = MIN(link_state(fabric, end), PORT_ACTIVE);
	GQueue queue = G_QUEUE_INIT;

	side[end_port_of(fabric, end)] = true;
	if (on_switch(fabric, end))
		g_queue_push_tail(&queue, GUINT_TO_POINTER(port_at(fabric, end)->node));
	while (queue.length) {
		uint32_t node = GPOINTER_TO_UINT(g_queue_pop_head(&queue));

		for_each_port_of(fabric, node, port) {
			uint32_t peer = peer_of(fabric, port);

			side[port] = true;
			if (peer == NONE || port == end || peer == end ||
			    side[end_port_of(fabric, peer)] ||
			    (on_switch(fabric, peer) && link_state(fabric, port) < needed))
				continue;
			side[end_port_of(fabric, peer)] = true;
			if (on_switch(fabric, peer))
				g_queue_push_tail(&queue,
						  GUINT_TO_POINTER(port_at(fabric, peer)->node));
		}
	}
	return side;
}

static bool is_host_port(const struct fabric *fabric, uint32_t port)
{
	return peer_of(fabric, port) != NONE && !on_switch(fabric, port) &&
	       node_of(fabric, port)->type != NODE_AGGREGATION;
}

static unsigned count_host_ports(const struct fabric *fabric, const bool *side)
{
	unsigned count = 0;

	for_each_port(fabric, port)
		count += side[port] && is_host_port(fabric, port);
	return count;
}

static char *host_of(const struct node *node)
{
	return plain_host_name(node) ?: g_strdup(node_label(node).text);
}

static void tally_side(struct impact *impact, const struct fabric *fabric, const bool *lost)
{
	g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_port(fabric, port)
		if (!lost[port] && is_host_port(fabric, port))
			g_hash_table_add(kept, host_of(node_of(fabric, port)));
	for_each_port(fabric, port) {
		if (!lost[port])
			continue;
		impact->switches_cut += !port_at(fabric, port)->number;

		g_autofree char *host =
			is_host_port(fabric, port) ? host_of(node_of(fabric, port)) : NULL;

		if (!host || g_hash_table_contains(listed, host))
			continue;
		g_hash_table_add(listed, host);

		GPtrArray *list = g_hash_table_contains(kept, host) ? impact->hosts_losing_a_rail
								    : impact->hosts_cut;

		g_ptr_array_add(list, g_steal_pointer(&host));
	}
	for (guint i = 0; i < fabric->managers->len; i++)
		impact->cuts_master |= manager_at(fabric, i)->state == SM_MASTER &&
				       lost[manager_at(fabric, i)->port];
}

static void tally_group(struct impact *impact, const struct fabric *fabric, uint32_t port)
{
	g_autoptr(Shape) shape = shape_new(fabric);
	uint32_t lower = is_uplink(shape, fabric, port) ? port : peer_of(fabric, port);
	uint32_t node = port_at(fabric, lower)->node;
	bool goes_up = is_uplink(shape, fabric, lower);

	impact->uplinks_of = goes_up ? node : NONE;
	for_each_port_of(fabric, node, other)
		if (goes_up ? is_uplink(shape, fabric, other)
			    : other == lower || (switch_behind(fabric, other) != NONE &&
						 switch_behind(fabric, other) ==
							 switch_behind(fabric, lower))) {
			impact->group_links++;
			impact->group_gbps += rate_gbps(link_rate(fabric, other));
		}
}

struct impact *impact_new(const struct fabric *fabric, uint32_t port)
{
	struct impact *impact = g_new0(struct impact, 1);
	uint32_t peer = peer_of(fabric, port), origin = fabric->origin;
	g_autofree bool *here = side_of(fabric, port);
	g_autofree bool *there = side_of(fabric, peer);

	impact->hosts_cut = g_ptr_array_new_with_free_func(g_free);
	impact->hosts_losing_a_rail = g_ptr_array_new_with_free_func(g_free);
	impact->uplinks_of = NONE;
	impact->is_own_link = origin == port || origin == peer;
	impact->is_only_way = !here[peer];
	if (on_switch(fabric, port) != on_switch(fabric, peer))
		impact->near_end = on_switch(fabric, port) ? port : peer;
	else
		impact->near_end = there[origin] && !here[origin] ? peer : port;
	if (link_joins_switches(fabric, port))
		tally_group(impact, fabric, port);
	if (!impact->is_only_way)
		return impact;

	const bool *near = impact->near_end == port ? here : there;
	const bool *far = impact->near_end == port ? there : here;
	bool near_is_lost = link_joins_switches(fabric, port) &&
			    count_host_ports(fabric, near) < count_host_ports(fabric, far);

	tally_side(impact, fabric, near_is_lost ? near : far);
	return impact;
}

void impact_free(struct impact *impact)
{
	if (!impact)
		return;
	g_ptr_array_unref(impact->hosts_cut);
	g_ptr_array_unref(impact->hosts_losing_a_rail);
	g_free(impact);
}
