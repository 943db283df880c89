#include "probe/paths.h"

#include "probe/marks.h"
#include "route/distance.h"
#include "route/path.h"
#include "route/shape.h"

static bool are_cabled(const struct prober *prober, uint32_t a, uint32_t b)
{
	return endpoint_state_at(prober, a)->is_cabled && endpoint_state_at(prober, b)->is_cabled;
}

static uint32_t own_port(const struct prober *prober, uint32_t endpoint)
{
	return endpoint_at(prober->probing, endpoint)->port;
}

bool route_between(const struct prober *prober, uint32_t from, uint32_t to,
		   struct flow_route *route)
{
	const struct fabric *fabric = prober->fabric;
	uint32_t destination = own_port(prober, to);

	if (!are_cabled(prober, from, to) || prober->probing->routes == ROUTES_UNKNOWN)
		return false;
	route->from = from;
	route->to = to;
	route->path_bits = 0;
	route->length = 1;
	route->channels[0] = own_port(prober, from);
	for (uint32_t node = leaf_of(prober, from); route->length < MAX_ROUTE_LINKS;) {
		struct step step =
			route_step(fabric, node, lid_of(fabric, destination), destination);

		route->channels[route->length++] = step.exit;
		if (step.fate != FATE_ONWARD ||
		    may_choose_port(node_at(fabric, node), lid_of(fabric, destination)))
			return step.fate == FATE_DELIVERED;
		node = switch_behind(fabric, step.exit);
	}
	return false;
}

double channel_usable_gbps(const struct fabric *fabric, uint32_t channel, unsigned mtu)
{
	return link_usable_gbps(rate_gbps(link_rate(fabric, channel)), mtu);
}

float route_ceiling_gbps(const struct fabric *fabric, const struct flow_route *route)
{
	double gbps = INFINITY;

	for (unsigned i = 1; i + 1 < route->length; i++)
		gbps = fmin(gbps, rate_gbps(link_rate(fabric, route->channels[i])) ?: INFINITY);
	return isinf(gbps) ? 0 : (float)gbps;
}

bool is_known_from_store(const struct prober *prober, uint32_t channel)
{
	return prober->probing->routes == ROUTES_STORED &&
	       link_joins_switches(prober->fabric, channel);
}

/* Returns the number of links on the shortest path, or 0 if that is unknown. */
static unsigned hops_between(const struct prober *prober, uint32_t from, uint32_t to)
{
	void *leaf = GUINT_TO_POINTER(leaf_of(prober, from));

	if (!are_cabled(prober, from, to))
		return 0;
	if (!g_hash_table_contains(prober->distances, leaf))
		g_hash_table_insert(prober->distances, leaf,
				    switch_distances(prober->fabric, leaf_of(prober, from), NULL));

	uint32_t switches =
		((uint32_t *)g_hash_table_lookup(prober->distances, leaf))[leaf_of(prober, to)];

	return switches ? switches + 1 : 0;
}

struct flow flow_between(const struct prober *prober, uint32_t from, uint32_t to)
{
	struct flow_route route;
	bool is_routed = route_between(prober, from, to, &route);

	return (struct flow){
		.from = from,
		.to = to,
		.hops = is_routed ? route.length : MIN(hops_between(prober, from, to), UINT8_MAX),
		.ceiling_gbps = is_routed ? route_ceiling_gbps(prober->fabric, &route) : 0,
		.measurement = NONE,
	};
}

static bool is_blamed(const struct prober *prober, uint32_t port)
{
	return g_hash_table_contains(prober->slow_ports, GUINT_TO_POINTER(port));
}

bool is_on_blamed_leaf(const struct prober *prober, uint32_t endpoint)
{
	return is_blamed(prober, port_index(prober->fabric, leaf_of(prober, endpoint), 0));
}

bool crosses_slow_part(const struct prober *prober, uint32_t from, uint32_t to)
{
	const struct endpoint_state *a = endpoint_state_at(prober, from),
				    *b = endpoint_state_at(prober, to);
	struct flow_route route;

	if (a->has_slow_leaf || b->has_slow_leaf ||
	    (a->leaf != b->leaf && (a->has_slow_uplinks || b->has_slow_uplinks)))
		return true;
	if (!g_hash_table_size(prober->slow_ports) || !are_cabled(prober, from, to))
		return false;
	if (!route_between(prober, from, to, &route))
		return is_blamed(prober, own_port(prober, from)) ||
		       is_blamed(prober, peer_of(prober->fabric, own_port(prober, to))) ||
		       is_on_blamed_leaf(prober, from) || is_on_blamed_leaf(prober, to);
	for (unsigned i = 0; i < route.length; i++)
		if (is_blamed(prober, route.channels[i]))
			return true;
	return false;
}

struct packer packer_new(const struct prober *prober)
{
	return (struct packer){ prober, 1, g_new0(uint32_t, prober->endpoint_states->len + 1),
				g_new0(uint32_t, prober->fabric->ports->len + 1) };
}

void packer_clear(struct packer *packer)
{
	g_free(packer->of_endpoint);
	g_free(packer->of_channel);
}

static bool route_is_free(const struct packer *packer, uint32_t from, uint32_t to)
{
	struct flow_route route;

	for (unsigned i = route_between(packer->prober, from, to, &route) ? route.length : 0; i--;)
		if (packer->of_channel[route.channels[i]] == packer->round)
			return false;
	return true;
}

static void reserve_route(struct packer *packer, uint32_t from, uint32_t to)
{
	struct flow_route route;

	for (unsigned i = route_between(packer->prober, from, to, &route) ? route.length : 0; i--;)
		packer->of_channel[route.channels[i]] = packer->round;
	packer->of_endpoint[from] = packer->of_endpoint[to] = packer->round;
}

bool packer_has_room(const struct packer *packer, uint32_t from, uint32_t to, bool both_ways)
{
	return packer->of_endpoint[from] != packer->round &&
	       packer->of_endpoint[to] != packer->round && route_is_free(packer, from, to) &&
	       (!both_ways || route_is_free(packer, to, from));
}

bool packer_add(struct packer *packer, uint32_t from, uint32_t to, bool both_ways, GArray *flows)
{
	if (!packer_has_room(packer, from, to, both_ways))
		return false;

	struct flow flow = flow_between(packer->prober, from, to);

	reserve_route(packer, from, to);
	if (both_ways)
		reserve_route(packer, to, from);
	g_array_append_val(flows, flow);
	return true;
}
