/*
 * In a tree, links join neighbouring tiers only, so the switches fall into two colours, and the
 * hosts hang on one of them. Real ones also have the odd host on a spine, and leaves that have none
 * yet.
 */
#include "route/shape.h"
#include "fabric/joined.h"

#include <string.h>

enum {
	STRAY_HOST_PERCENT = 10,
	STRAY_LINK_PERCENT = 2,
	UNREACHED = UINT8_MAX
};

bool leads_to_host(const struct fabric *fabric, uint32_t port)
{
	uint32_t peer = peer_of(fabric, port);

	return peer != NONE && (node_of(fabric, peer)->type == NODE_ADAPTER ||
				node_of(fabric, peer)->type == NODE_ROUTER);
}

uint32_t switch_behind(const struct fabric *fabric, uint32_t port)
{
	uint32_t peer = peer_of(fabric, port);

	return peer != NONE && on_switch(fabric, peer) &&
			       node_of(fabric, peer) != node_of(fabric, port)
		       ? port_at(fabric, peer)->node
		       : NONE;
}

bool is_uplink(const struct shape *shape, const struct fabric *fabric, uint32_t port)
{
	uint32_t far = switch_behind(fabric, port);

	return far != NONE && shape->tier_of[far] > shape->tier_of[port_at(fabric, port)->node];
}

struct switch_graph {
	const struct fabric *fabric;
	uint32_t switches; /* they come first among the nodes */
	unsigned *hosts, *trunks;
	uint8_t *colours;
};

/*
 * Breadth first from the switches whose level is 1; the others' is UNREACHED. Colours, if given,
 * must alternate.
 */
static void spread(const struct switch_graph *graph, uint8_t *levels, const uint8_t *colours)
{
	g_autofree uint32_t *queue = g_new0(uint32_t, graph->switches);
	unsigned tail = 0;

	for (uint32_t node = 0; node < graph->switches; node++)
		if (levels[node] == 1)
			queue[tail++] = node;
	for (unsigned head = 0; head < tail; head++)
		for_each_port_of(graph->fabric, queue[head], port) {
			uint32_t next = switch_behind(graph->fabric, port);

			if (next == NONE || levels[next] != UNREACHED ||
			    (colours && colours[next] == colours[queue[head]]))
				continue;
			levels[next] = MIN(levels[queue[head]] + 1, UNREACHED - 1);
			queue[tail++] = next;
		}
}

/*
 * A stray cable can give a switch the wrong colour; most of its other cables then disagree with it.
 */
static unsigned recolour(const struct switch_graph *graph)
{
	unsigned strays = 0;

	for (uint32_t node = 0; node < graph->switches; node++) {
		unsigned alike = 0;

		for_each_port_of(graph->fabric, node, port) {
			uint32_t next = switch_behind(graph->fabric, port);

			alike += next != NONE && graph->colours[next] == graph->colours[node];
		}
		graph->colours[node] ^= 2 * alike > graph->trunks[node];
		strays += MIN(alike, graph->trunks[node] - alike);
	}
	return strays;
}

/* The colour that the hosts hang on, or -1 if the fabric is not a tree. */
static int colour_switches(const struct switch_graph *graph)
{
	unsigned hosts[2] = { 0, 0 }, trunks = 0;
	uint32_t root = 0;

	for (uint32_t node = 0; node < graph->switches; node++)
		if (graph->hosts[node] > graph->hosts[root])
			root = node;
	memset(graph->colours, UNREACHED, graph->switches);
	graph->colours[root] = 1;
	spread(graph, graph->colours, NULL);
	for (uint32_t node = 0; node < graph->switches; node++)
		graph->colours[node] %= 2;
	recolour(graph);

	unsigned strays = recolour(graph);

	for (uint32_t node = 0; node < graph->switches; node++) {
		hosts[graph->colours[node]] += graph->hosts[node];
		trunks += graph->trunks[node];
	}
	if (!(hosts[0] + hosts[1]) || 100 * strays > STRAY_LINK_PERCENT * trunks ||
	    100 * MIN(hosts[0], hosts[1]) > STRAY_HOST_PERCENT * (hosts[0] + hosts[1]))
		return -1;
	return hosts[1] > hosts[0];
}

static bool are_neighbours(const struct fabric *fabric, uint32_t a, uint32_t b)
{
	for_each_port_of(fabric, a, port)
		if (switch_behind(fabric, port) == b)
			return true;
	return false;
}

static uint32_t first_neighbour_in(const struct switch_graph *graph, const uint8_t *tiers,
				   uint32_t node, unsigned tier)
{
	for_each_port_of(graph->fabric, node, port) {
		uint32_t next = switch_behind(graph->fabric, port);

		if (next != NONE && tiers[next] == tier)
			return next;
	}
	return NONE;
}

/*
 * A switch two links from the leaves is a leaf too if all its spines serve one of them; a core
 * joins pods.
 */
static bool is_idle_leaf(const struct switch_graph *graph, const uint8_t *tiers, uint32_t node)
{
	uint32_t leaf =
		first_neighbour_in(graph, tiers, first_neighbour_in(graph, tiers, node, 2), 1);

	for_each_port_of(graph->fabric, node, port) {
		uint32_t spine = switch_behind(graph->fabric, port);

		if (spine != NONE && !are_neighbours(graph->fabric, spine, leaf))
			return false;
	}
	return true;
}

/* A handful of switches above many cores are a branch that has no hosts, and hang below them. */
static void fold_branch(const struct switch_graph *graph, uint8_t *tiers)
{
	enum {
		CORE_TIER = 3,
		CORES_PER_BRANCH_SWITCH = 16
	};
	unsigned cores = 0, above = 0;

	for (uint32_t node = 0; node < graph->switches; node++) {
		cores += tiers[node] == CORE_TIER;
		above += tiers[node] > CORE_TIER;
	}
	for (uint32_t node = 0; node < graph->switches; node++)
		if (tiers[node] > CORE_TIER && CORES_PER_BRANCH_SWITCH * above <= cores)
			tiers[node] = 2 * CORE_TIER - tiers[node];
}

static bool assign_tiers(const struct switch_graph *graph, uint8_t *tiers)
{
	enum {
		TRUNKS_PER_HOST_OF_A_CORE = 8
	};
	int leaf_colour = colour_switches(graph);

	if (leaf_colour < 0)
		return false;
	for (uint32_t node = 0; node < graph->switches; node++)
		tiers[node] = graph->colours[node] == leaf_colour && graph->hosts[node] &&
					      TRUNKS_PER_HOST_OF_A_CORE * graph->hosts[node] >=
						      graph->trunks[node]
				      ? 1
				      : UNREACHED;
	spread(graph, tiers, graph->colours);
	for (uint32_t node = 0; node < graph->switches; node++) {
		if (is_later_chip(graph->fabric, node))
			continue;
		if (tiers[node] > MAX_TIERS)
			return false;
		if (tiers[node] == 3 && is_idle_leaf(graph, tiers, node))
			tiers[node] = 1;
	}
	for (uint32_t node = 0; node < graph->switches; node++)
		tiers[node] = tiers[lead_chip(graph->fabric, node)];
	fold_branch(graph, tiers);
	return true;
}

static void add_up(struct shape *shape, const struct fabric *fabric, uint32_t node)
{
	struct tier *tier = &shape->tiers[shape->tier_of[node]];

	shape->tier_count = MAX(shape->tier_count, shape->tier_of[node]);
	tier->switches++;
	for_each_port_of(fabric, node, port) {
		uint32_t far = switch_behind(fabric, port);

		if (is_uplink(shape, fabric, port))
			tier->up_gbps += rate_gbps(link_rate(fabric, port));
		else if (leads_to_host(fabric, port) ||
			 (far != NONE && shape->tier_of[far] < shape->tier_of[node]))
			tier->down_gbps += rate_gbps(link_rate(fabric, port));
	}
}

struct shape *shape_new(const struct fabric *snapshot)
{
	g_autoptr(Joined) fabric = joined_new(snapshot);
	struct shape *shape = g_new0(struct shape, 1);
	g_autofree unsigned *hosts = g_new0(unsigned, fabric->nodes->len + 1);
	g_autofree unsigned *trunks = g_new0(unsigned, fabric->nodes->len + 1);
	g_autofree uint8_t *colours = g_new0(uint8_t, fabric->nodes->len + 1);
	struct switch_graph graph = { fabric, 0, hosts, trunks, colours };

	shape->tier_of = g_new0(uint8_t, fabric->nodes->len + 1);
	for (; graph.switches < fabric->nodes->len &&
	       node_at(fabric, graph.switches)->type == NODE_SWITCH;
	     graph.switches++)
		for_each_port_of(fabric, graph.switches, port) {
			hosts[graph.switches] += leads_to_host(fabric, port);
			trunks[graph.switches] += switch_behind(fabric, port) != NONE;
		}
	if (!graph.switches || !assign_tiers(&graph, shape->tier_of)) {
		memset(shape->tier_of, 0, fabric->nodes->len);
		return shape;
	}
	for (uint32_t node = 0; node < graph.switches; node++)
		if (!is_later_chip(fabric, node))
			add_up(shape, fabric, node);
	return shape;
}

void shape_free(struct shape *shape)
{
	if (shape)
		g_free(shape->tier_of);
	g_free(shape);
}

double shape_oversubscription(const struct shape *shape)
{
	double worst = 0;

	/*
	 * A tier that few links lead up from joins islands, and says nothing of the bulk of the
	 * traffic.
	 */
	for (unsigned tier = 1; tier < shape->tier_count; tier++)
		if (shape->tiers[tier].up_gbps > 0 &&
		    (tier == 1 || 16 * shape->tiers[tier].up_gbps >= shape->tiers[tier].down_gbps))
			worst = MAX(worst, shape->tiers[1].down_gbps / shape->tiers[tier].up_gbps);
	return worst;
}
