/* Directed routes to what has been found, steered away from cables that lose MADs. */
#include "collect/collector.h"

enum {
	HOP_COST = 16,
	LOSS_COST = 1024,
	LOSSY_COST = 1 << 16,
	PORTS_ROUTED_PER_US = 5
};

static struct directed_route *switch_route(const struct collector *collector, uint32_t node)
{
	return &g_array_index(collector->routes, struct directed_route,
			      node_progress(collector, node)->route);
}

bool route_append(struct directed_route *route, unsigned port_number)
{
	if (route->hops == MAX_HOPS)
		return false;
	route->ports[++route->hops] = port_number;
	return true;
}

void routes_add_switch(struct collector *collector, uint32_t node, uint32_t reached_from)
{
	const struct fabric *fabric = collector->fabric;
	struct directed_route route = { 0 };

	if (reached_from != NONE) {
		if (on_switch(fabric, reached_from))
			route = *switch_route(collector, port_at(fabric, reached_from)->node);
		route_append(&route, port_at(fabric, reached_from)->number);
	}
	node_progress(collector, node)->route = collector->routes->len;
	g_array_append_val(collector->routes, route);
}

/* Any loss at all breaks a tie, so that a retry takes another way if there is one as short. */
static uint32_t link_cost(const struct collector *collector, uint32_t port)
{
	const struct port_progress *a = port_progress(collector, port);
	const struct port_progress *b = port_progress(collector, peer_of(collector->fabric, port));
	uint64_t lost = a->lost + b->lost;

	if (a->flags & LOSSY)
		return LOSSY_COST;
	return HOP_COST + (lost ? 1 + LOSS_COST * lost / (lost + a->passed + b->passed) : 0);
}

static bool is_sure_switch_link(const struct collector *collector, uint32_t port)
{
	uint32_t peer = peer_of(collector->fabric, port);

	return peer != NONE && on_switch(collector->fabric, peer) &&
	       has_flag(collector, port, PEER_CONFIRMED) &&
	       has_flag(collector, peer, PEER_CONFIRMED);
}

static uint32_t first_switch(const struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;
	uint32_t port = on_switch(fabric, fabric->origin) ? fabric->origin
							  : peer_of(fabric, fabric->origin);

	return port_at(fabric, port)->node;
}

/* Cheapest routes, by Bellman and Ford with a queue. */
void routes_recompute(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;

	collector->routes_stale = false;
	collector->routed_us = collector->transport->now_us(collector->transport);
	if (!collector->routes->len)
		return;

	g_autofree uint32_t *costs = g_new0(uint32_t, fabric->nodes->len); /* 0: not reached */
	g_autofree bool *queued = g_new0(bool, fabric->nodes->len);
	GQueue queue = G_QUEUE_INIT;

	costs[first_switch(collector)] = 1;
	g_queue_push_tail(&queue, GUINT_TO_POINTER(first_switch(collector)));
	while (queue.length) {
		uint32_t node = GPOINTER_TO_UINT(g_queue_pop_head(&queue));

		queued[node] = false;
		for_each_port_of(fabric, node, port) {
			if (!is_sure_switch_link(collector, port))
				continue;

			uint32_t next = port_at(fabric, peer_of(fabric, port))->node;
			uint32_t cost = costs[node] + link_cost(collector, port);

			if (costs[next] && costs[next] <= cost)
				continue;

			struct directed_route route = *switch_route(collector, node);

			if (!route_append(&route, port_at(fabric, port)->number))
				continue;
			*switch_route(collector, next) = route;
			costs[next] = cost;
			if (!queued[next])
				g_queue_push_tail(&queue, GUINT_TO_POINTER(next));
			queued[next] = true;
		}
	}
}

void routes_adopt(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;

	for_each_port(fabric, port)
		if (peer_of(fabric, port) != NONE)
			set_flag(collector, port, PEER_CONFIRMED);
	/* Each starts with the route to the first switch, from which the rest are computed. */
	for_each_node(fabric, node)
		if (node_at(fabric, node)->type == NODE_SWITCH)
			routes_add_switch(collector, node,
					  on_switch(fabric, fabric->origin) ? NONE
									    : fabric->origin);
	routes_recompute(collector);
}

/* Under heavy loss, routing must not take the time that sending needs. */
static void refresh_routes(struct collector *collector)
{
	if (collector->routes_stale &&
	    collector->transport->now_us(collector->transport) - collector->routed_us >=
		    collector->fabric->ports->len / PORTS_ROUTED_PER_US)
		routes_recompute(collector);
}

static bool route_to(struct collector *collector, uint32_t port, struct directed_route *route)
{
	const struct fabric *fabric = collector->fabric;

	if (on_switch(fabric, port)) {
		refresh_routes(collector);
		*route = *switch_route(collector, port_at(fabric, port)->node);
		return true;
	}
	if (port == fabric->origin) {
		*route = (struct directed_route){ 0 };
		return true;
	}
	return peer_of(fabric, port) != NONE &&
	       route_through(collector, peer_of(fabric, port), route);
}

bool route_through(struct collector *collector, uint32_t port, struct directed_route *route)
{
	const struct fabric *fabric = collector->fabric;

	/* Only switches pass SMPs on. */
	return (on_switch(fabric, port) || port == fabric->origin) &&
	       route_to(collector, port, route) && route->hops < hop_limit(collector) &&
	       route_append(route, port_at(fabric, port)->number);
}

/* Fills `exits` with the ports that the route leaves by, as far as they are known. */
static unsigned walk(const struct fabric *fabric, const struct directed_route *route,
		     uint32_t *exits)
{
	uint32_t at = fabric->origin;
	unsigned count = 0;

	for (; count < route->hops && at != NONE; count++) {
		exits[count] = node_of(fabric, at)->first_port + route->ports[count + 1];
		at = peer_of(fabric, exits[count]);
	}
	return count;
}

bool route_is_lossy(const struct collector *collector, const struct directed_route *route)
{
	uint32_t exits[MAX_HOPS];

	for (unsigned count = walk(collector->fabric, route, exits); count--;)
		if (has_flag(collector, exits[count], LOSSY))
			return true;
	return false;
}

void routes_observe(void *context, const struct directed_route *route, bool answered)
{
	struct collector *collector = context;
	uint32_t exits[MAX_HOPS];

	for (unsigned count = walk(collector->fabric, route, exits); count--;) {
		struct port_progress *exit = port_progress(collector, exits[count]);

		*(answered ? &exit->passed : &exit->lost) += 1;
	}
	collector->routes_stale |= !answered;
}

static uint64_t guid_of_port(const struct fabric *fabric, uint32_t port)
{
	return port_at(fabric, end_port_of(fabric, port))->guid;
}

enum preparation address_node(struct collector *collector, uint32_t port,
			      struct query_address *address)
{
	address->m_key =
		keys_for_port(collector->options->keys, guid_of_port(collector->fabric, port));
	return route_to(collector, port, &address->route) ? PREPARED : UNROUTABLE;
}

enum preparation address_peer(struct collector *collector, uint32_t port, unsigned try,
			      struct query_address *address)
{
	const struct fabric *fabric = collector->fabric;
	const struct keys *keys = collector->options->keys;
	uint32_t peer = peer_of(fabric, port);

	address->m_key = peer != NONE ? keys_for_port(keys, guid_of_port(fabric, peer))
				      : keys_for_peer(keys, guid_of_port(fabric, port),
						      port_at(fabric, port)->number, try);
	return route_through(collector, port, &address->route) ? PREPARED : UNROUTABLE;
}

enum preparation prepare_for_node(void *collector, const struct query *query,
				  struct query_address *address, uint8_t *payload)
{
	return address_node(collector, query->subject, address);
}

enum preparation prepare_for_port(void *context, const struct query *query,
				  struct query_address *address, uint8_t *payload)
{
	struct collector *collector = context;

	address->modifier = port_at(collector->fabric, query->subject)->number;
	return address_node(collector, query->subject, address);
}

enum preparation prepare_for_peer(void *collector, const struct query *query,
				  struct query_address *address, uint8_t *payload)
{
	return address_peer(collector, query->subject, query->tries, address);
}
