#include "probe/links/route_finder.h"

#include "route/path.h"
#include "route/shape.h"

#include <string.h>

enum {
	ROUTES_COMPARED = 8,
	SPREAD = 7919, /* a prime, so that searches start far apart */
};

enum host_side {
	SENDING,
	RECEIVING,
	SIDES
};

static size_t reach_bit(const struct route_finder *finder, unsigned lid, uint32_t node)
{
	return (size_t)lid * finder->switches + node;
}

static bool reaches(const struct route_finder *finder, unsigned lid, uint32_t node)
{
	size_t bit = reach_bit(finder, lid, node);

	return lid < finder->lids && finder->reach_bits[bit / 8] >> bit % 8 & 1;
}

static unsigned lid_of_endpoint(const struct route_finder *finder, uint32_t endpoint)
{
	return port_at(finder->fabric, port_of_endpoint(finder, endpoint))->lid;
}

static unsigned lid_count(const struct route_finder *finder, uint32_t endpoint)
{
	return 1U << MIN(port_at(finder->fabric, port_of_endpoint(finder, endpoint))->lmc, 7);
}

/* Follows the tables from a leaf, until they arrive or join a way that is known to. */
static void trace_from_leaf(struct route_finder *finder, uint32_t node, unsigned lid,
			    uint32_t destination)
{
	const struct fabric *fabric = finder->fabric;
	uint32_t exits[MAX_ROUTE_LINKS];
	unsigned count = 0;

	while (!reaches(finder, lid, node)) {
		struct step step = route_step(fabric, node, lid, destination);

		if (count == MAX_ROUTE_LINKS || step.fate > FATE_DELIVERED ||
		    (step.fate == FATE_ONWARD && may_choose_port(node_at(fabric, node), lid)))
			return;
		exits[count++] = step.exit;
		if (step.fate == FATE_DELIVERED)
			break;
		node = switch_behind(fabric, step.exit);
	}
	while (count--) {
		size_t bit = reach_bit(finder, lid, port_at(fabric, exits[count])->node);

		finder->reach_bits[bit / 8] |= 1 << bit % 8;
		finder->is_routed[exits[count]] = true;
	}
}

static void survey(struct route_finder *finder)
{
	const struct probing *probing = finder->prober->probing;
	g_autofree unsigned *endpoint_counts = g_new0(unsigned, finder->switches + 1);

	for_each_endpoint(probing, endpoint)
		if (endpoint_state_at(finder->prober, endpoint)->is_cabled)
			endpoint_counts[leaf_of(finder->prober, endpoint)]++;
	for (unsigned lid = 1; lid < finder->lids; lid++) {
		uint32_t to = finder->endpoint_of_lid[lid];
		uint32_t home = to == NONE ? NONE : leaf_of(finder->prober, to);

		for (uint32_t leaf = 0; to != NONE && leaf < finder->switches; leaf++)
			if (endpoint_counts[leaf] > (leaf == home))
				trace_from_leaf(finder, leaf, lid, port_of_endpoint(finder, to));
	}
	for_each_endpoint(probing, endpoint) {
		uint32_t port = port_of_endpoint(finder, endpoint);

		if (endpoint_state_at(finder->prober, endpoint)->is_cabled)
			finder->is_routed[port] = finder->is_routed[peer_of(finder->fabric, port)];
	}
}

static uint32_t *filled_with_none(size_t count)
{
	return memset(g_new(uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

struct route_finder *route_finder_new(const struct prober *prober)
{
	const struct fabric *fabric = prober->fabric;

	struct route_finder finder = {
		.prober = prober,
		.fabric = fabric,
		.endpoint_of_port = filled_with_none(fabric->ports->len),
		.is_routed = g_new0(bool, fabric->ports->len),
		.channel_flags = g_new0(uint8_t, fabric->ports->len),
		.endpoint_of_lid = filled_with_none(MAX_UNICAST_LID + 1),
		.busy_rails = g_new0(uint32_t, SIDES * prober->endpoint_states->len + 1)
	};

	/* A finished snapshot has its switches first. */
	for_each_node(fabric, node)
		if (node_at(fabric, node)->type == NODE_SWITCH)
			finder.switches = node + 1;
	for_each_endpoint(prober->probing, endpoint) {
		if (!endpoint_state_at(prober, endpoint)->is_cabled)
			continue;

		unsigned first = lid_of_endpoint(&finder, endpoint);
		unsigned end = MIN(first + lid_count(&finder, endpoint), MAX_UNICAST_LID + 1);

		finder.endpoint_of_port[port_of_endpoint(&finder, endpoint)] = endpoint;
		for (unsigned lid = first; lid < end; lid++)
			finder.endpoint_of_lid[lid] = endpoint;
		finder.lids = MAX(finder.lids, end);
	}
	finder.reach_bits = g_new0(uint8_t, reach_bit(&finder, finder.lids, 0) / 8 + 1);
	survey(&finder);
	return g_memdup2(&finder, sizeof(finder));
}

void route_finder_free(struct route_finder *finder)
{
	g_free(finder->endpoint_of_port);
	g_free(finder->is_routed);
	g_free(finder->channel_flags);
	g_free(finder->endpoint_of_lid);
	g_free(finder->busy_rails);
	g_free(finder->reach_bits);
	g_free(finder);
}

struct route_search {
	const struct route_finder *finder;
	uint32_t channel;
	unsigned lid;
	struct flow_route route; /* from the channel on, until the way to it is found */
	uint32_t upstream[MAX_ROUTE_LINKS]; /* that way, backwards */
};

static bool is_free(const struct route_finder *finder, uint32_t channel)
{
	return !(finder->channel_flags[channel] & (CHANNEL_RESERVED | CHANNEL_AVOIDED));
}

static uint32_t *busy_rail_of(const struct route_finder *finder, uint32_t endpoint,
			      enum host_side side)
{
	return &finder->busy_rails[SIDES * endpoint_state_at(finder->prober, endpoint)->host +
				   side];
}

/* One that is in use may take another flow, unless its channel is reserved. */
static bool is_available(const struct route_finder *finder, uint32_t endpoint, enum host_side side)
{
	if (endpoint == NONE || !is_testable(finder->prober, endpoint))
		return false;

	uint32_t busy = *busy_rail_of(finder, endpoint, side);

	return finder->hosts_are_shared || !busy || busy == endpoint + 1;
}

/* Acknowledgements need the way back. */
static bool can_send(const struct route_finder *finder, uint32_t from,
		     const struct flow_route *route)
{
	return from != route->to && is_available(finder, from, SENDING) &&
	       route->path_bits < lid_count(finder, from) &&
	       reaches(finder, lid_of_endpoint(finder, from) + route->path_bits,
		       leaf_of(finder->prober, route->to)) &&
	       !g_hash_table_contains(finder->prober->broken_pairs, pair_key(from, route->to));
}

static uint32_t exit_for(const struct route_finder *finder, uint32_t node, unsigned lid)
{
	return port_index(finder->fabric, node,
			  tables_route(node_at(finder->fabric, node)->tables, lid));
}

static bool extend_to_receiver(struct route_search *search)
{
	const struct route_finder *finder = search->finder;
	struct flow_route *route = &search->route;

	route->channels[route->length++] = search->channel;
	for (uint32_t node;
	     (node = switch_behind(finder->fabric, route->channels[route->length - 1])) != NONE;) {
		if (route->length == MAX_ROUTE_LINKS || !reaches(finder, search->lid, node) ||
		    !is_free(finder, exit_for(finder, node, search->lid)))
			return false;
		route->channels[route->length++] = exit_for(finder, node, search->lid);
	}
	return true;
}

/* Preferred channels first and, of the rest, hosts before switches. */
static unsigned search_order_of(const struct route_finder *finder, uint32_t channel)
{
	return finder->channel_flags[channel] & CHANNEL_PREFERRED ? 0
	       : on_switch(finder->fabric, channel)		  ? 2
								  : 1;
}

/* Returns how many channels lead from a sender to `node`, with `depth` of them found; or 0. */
static unsigned extend_to_sender(struct route_search *search, uint32_t node, unsigned depth)
{
	const struct route_finder *finder = search->finder;
	const struct fabric *fabric = finder->fabric;
	unsigned ports = node_at(fabric, node)->port_count, found = 0;

	for (unsigned i = 0;
	     !found && i < 3 * ports && depth + search->route.length < MAX_ROUTE_LINKS; i++) {
		uint32_t entry = peer_of(
			fabric, port_index(fabric, node, 1 + (i + finder->searches) % ports));

		if (entry == NONE || !is_free(finder, entry) || !finder->is_routed[entry] ||
		    search_order_of(finder, entry) != i / ports)
			continue;

		uint32_t before = port_at(fabric, entry)->node;

		search->upstream[depth] = entry;
		search->route.from = finder->endpoint_of_port[entry];
		if (!on_switch(fabric, entry))
			found = can_send(finder, search->route.from, &search->route) ? depth + 1
										     : 0;
		else if (reaches(finder, search->lid, before) &&
			 exit_for(finder, before, search->lid) == entry)
			found = extend_to_sender(search, before, depth + 1);
	}
	return found;
}

static bool find_for_lid(const struct route_finder *finder, uint32_t channel, unsigned lid,
			 struct flow_route *found)
{
	uint32_t to = finder->endpoint_of_lid[lid], node = port_at(finder->fabric, channel)->node;
	bool starts_here = !on_switch(finder->fabric, channel);
	struct route_search search;

	if ((!starts_here && !reaches(finder, lid, node)) || !is_available(finder, to, RECEIVING))
		return false;
	search = (struct route_search){ finder, channel, lid,
					.route = { .from = finder->endpoint_of_port[channel],
						   .to = to,
						   .path_bits =
							   lid - lid_of_endpoint(finder, to) } };
	if (!extend_to_receiver(&search) ||
	    (starts_here && !can_send(finder, search.route.from, &search.route)))
		return false;

	unsigned before = starts_here ? 0 : extend_to_sender(&search, node, 0);

	*found = search.route;
	found->length += before;
	memcpy(found->channels + before, search.route.channels,
	       search.route.length * sizeof(uint32_t));
	for (unsigned i = 0; i < before; i++)
		found->channels[i] = search.upstream[before - 1 - i];
	return starts_here || before;
}

static int merit_of(const struct route_finder *finder, const struct flow_route *route)
{
	int merit = 0;

	for (unsigned i = 0; i < route->length; i++)
		merit += finder->channel_flags[route->channels[i]] & CHANNEL_PREFERRED ? 1 : -1;
	return merit;
}

/* The next LID from `lid` up to `end` that the channel's port may send, or `end`. */
static unsigned next_lid(const struct route_finder *finder, uint32_t channel, unsigned lid,
			 unsigned end)
{
	if (!on_switch(finder->fabric, channel))
		return lid;

	const GByteArray *table = node_of(finder->fabric, channel)->tables->unicast;
	unsigned length = MIN(end, table->len);
	const uint8_t *entry =
		lid < length ? memchr(table->data + lid, port_at(finder->fabric, channel)->number,
				      length - lid)
			     : NULL;

	return entry ? entry - table->data : end;
}

bool route_finder_across(struct route_finder *finder, uint32_t channel, struct flow_route *route)
{
	unsigned found = 0;
	struct flow_route other;

	if (!finder->is_routed[channel])
		return false;

	unsigned start = ++finder->searches * SPREAD % finder->lids;

	for (int lap = 0; lap < 2; lap++)
		for (unsigned end = lap ? start : finder->lids, lid = lap ? 0 : start;
		     found < ROUTES_COMPARED && (lid = next_lid(finder, channel, lid, end)) < end;
		     lid++)
			if (find_for_lid(finder, channel, lid, &other) &&
			    (!found++ || merit_of(finder, &other) > merit_of(finder, route)))
				*route = other;
	return found;
}

bool route_finder_within_leaf(const struct route_finder *finder, uint32_t from, uint32_t to,
			      struct flow_route *route)
{
	uint32_t channel = port_of_endpoint(finder, from);

	return is_free(finder, channel) &&
	       find_for_lid(finder, channel, lid_of_endpoint(finder, to), route);
}

static void set_reserved(struct route_finder *finder, const struct flow_route *route,
			 bool is_reserved)
{
	for (unsigned i = 0; i < route->length; i++)
		route_finder_set_flag(finder, route->channels[i], CHANNEL_RESERVED, is_reserved);
	*busy_rail_of(finder, route->from, SENDING) = is_reserved ? route->from + 1 : 0;
	*busy_rail_of(finder, route->to, RECEIVING) = is_reserved ? route->to + 1 : 0;
}

void route_finder_reserve(struct route_finder *finder, const struct flow_route *route)
{
	set_reserved(finder, route, true);
}

void route_finder_release(struct route_finder *finder, const struct flow_route *route)
{
	set_reserved(finder, route, false);
}

void route_finder_next_round(struct route_finder *finder)
{
	for_each_port(finder->fabric, channel)
		finder->channel_flags[channel] &= ~CHANNEL_RESERVED;
	memset(finder->busy_rails, 0,
	       SIDES * finder->prober->endpoint_states->len * sizeof(uint32_t));
}
