#include "probe/links/atlas.h"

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

static size_t passage_of(const struct atlas *atlas, unsigned lid, uint32_t node)
{
	return (size_t)lid * atlas->switches + node;
}

static bool passes(const struct atlas *atlas, unsigned lid, uint32_t node)
{
	size_t bit = passage_of(atlas, lid, node);

	return lid < atlas->lids && atlas->passages[bit / 8] >> bit % 8 & 1;
}

static unsigned lid_of_endpoint(const struct atlas *atlas, uint32_t endpoint)
{
	return port_at(atlas->fabric, port_of_endpoint(atlas, endpoint))->lid;
}

static unsigned lid_count(const struct atlas *atlas, uint32_t endpoint)
{
	return 1U << MIN(port_at(atlas->fabric, port_of_endpoint(atlas, endpoint))->lmc, 7);
}

/* Follows the tables from a leaf, until they arrive or join a way that is known to. */
static void survey_way(struct atlas *atlas, uint32_t node, unsigned lid, uint32_t destination)
{
	const struct fabric *fabric = atlas->fabric;
	uint32_t exits[MAX_ROUTE_LINKS];
	unsigned count = 0;

	while (!passes(atlas, lid, node)) {
		struct step step = route_step(fabric, node, lid, destination);

		if (count == MAX_ROUTE_LINKS || step.fate > FATE_DELIVERED ||
		    (step.fate == FATE_ONWARD && routes_adaptively(node_at(fabric, node))))
			return;
		exits[count++] = step.exit;
		if (step.fate == FATE_DELIVERED)
			break;
		node = switch_behind(fabric, step.exit);
	}
	while (count--) {
		size_t bit = passage_of(atlas, lid, port_at(fabric, exits[count])->node);

		atlas->passages[bit / 8] |= 1 << bit % 8;
		atlas->is_routed[exits[count]] = true;
	}
}

static void survey(struct atlas *atlas)
{
	const struct probing *probing = atlas->prober->probing;
	g_autofree unsigned *residents = g_new0(unsigned, atlas->switches + 1);

	for_each_endpoint(probing, endpoint)
		residents[leaf_of_endpoint(atlas, endpoint)]++;
	for (unsigned lid = 1; lid < atlas->lids; lid++) {
		uint32_t to = atlas->endpoint_of_lid[lid];
		uint32_t home = to == NONE ? NONE : leaf_of_endpoint(atlas, to);

		for (uint32_t leaf = 0; to != NONE && leaf < atlas->switches; leaf++)
			if (residents[leaf] > (leaf == home))
				survey_way(atlas, leaf, lid, port_of_endpoint(atlas, to));
	}
	for_each_endpoint(probing, endpoint) {
		uint32_t port = port_of_endpoint(atlas, endpoint);

		atlas->is_routed[port] = atlas->is_routed[peer_of(atlas->fabric, port)];
	}
}

static uint32_t *filled_with_none(size_t count)
{
	return memset(g_new(uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

struct atlas *atlas_new(const struct prober *prober)
{
	const struct fabric *fabric = prober->fabric;
	g_autoptr(GHashTable) first_of_host = g_hash_table_new(g_str_hash, g_str_equal);
	struct atlas atlas = { .prober = prober,
			       .fabric = fabric,
			       .endpoint_of_port = filled_with_none(fabric->ports->len),
			       .is_routed = g_new0(bool, fabric->ports->len),
			       .ways = g_new0(uint8_t, fabric->ports->len),
			       .endpoint_of_lid = filled_with_none(MAX_UNICAST_LID + 1),
			       .host_of_endpoint = filled_with_none(prober->stations->len),
			       .host_is_busy = g_new0(bool, SIDES * prober->stations->len + 1) };

	/* A finished snapshot has its switches first. */
	for_each_node(fabric, node)
		if (node_at(fabric, node)->type == NODE_SWITCH)
			atlas.switches = node + 1;
	for_each_endpoint(prober->probing, endpoint) {
		char *host = (char *)endpoint_at(prober->probing, endpoint)->host;
		unsigned first = lid_of_endpoint(&atlas, endpoint);
		unsigned end = MIN(first + lid_count(&atlas, endpoint), MAX_UNICAST_LID + 1);

		if (!g_hash_table_contains(first_of_host, host))
			g_hash_table_insert(first_of_host, host, GUINT_TO_POINTER(endpoint));
		atlas.host_of_endpoint[endpoint] =
			GPOINTER_TO_UINT(g_hash_table_lookup(first_of_host, host));
		atlas.endpoint_of_port[port_of_endpoint(&atlas, endpoint)] = endpoint;
		for (unsigned lid = first; lid < end; lid++)
			atlas.endpoint_of_lid[lid] = endpoint;
		atlas.lids = MAX(atlas.lids, end);
	}
	atlas.passages = g_new0(uint8_t, passage_of(&atlas, atlas.lids, 0) / 8 + 1);
	survey(&atlas);
	return g_memdup2(&atlas, sizeof(atlas));
}

void atlas_free(struct atlas *atlas)
{
	g_free(atlas->endpoint_of_port);
	g_free(atlas->is_routed);
	g_free(atlas->ways);
	g_free(atlas->endpoint_of_lid);
	g_free(atlas->host_of_endpoint);
	g_free(atlas->host_is_busy);
	g_free(atlas->passages);
	g_free(atlas);
}

struct search {
	const struct atlas *atlas;
	uint32_t channel;
	unsigned lid;
	struct flow_route route; /* from the channel on, until the way to it is found */
	uint32_t upstream[MAX_ROUTE_LINKS]; /* that way, backwards */
};

static bool is_free(const struct atlas *atlas, uint32_t channel)
{
	return !(atlas->ways[channel] & (WAY_TAKEN | WAY_AVOIDED));
}

static bool is_available(const struct atlas *atlas, uint32_t endpoint, enum host_side side)
{
	return endpoint != NONE && is_in_play(atlas->prober, endpoint) &&
	       (atlas->hosts_are_shared ||
		!atlas->host_is_busy[SIDES * atlas->host_of_endpoint[endpoint] + side]);
}

/* Acknowledgements need the way back. */
static bool can_send(const struct atlas *atlas, uint32_t from, const struct flow_route *route)
{
	return from != route->to && is_available(atlas, from, SENDING) &&
	       route->path_bits < lid_count(atlas, from) &&
	       passes(atlas, lid_of_endpoint(atlas, from) + route->path_bits,
		      leaf_of_endpoint(atlas, route->to)) &&
	       !g_hash_table_contains(atlas->prober->broken_pairs, pair_key(from, route->to));
}

static uint32_t exit_for(const struct atlas *atlas, uint32_t node, unsigned lid)
{
	return port_index(atlas->fabric, node,
			  tables_route(node_at(atlas->fabric, node)->tables, lid));
}

static bool go_down(struct search *search)
{
	const struct atlas *atlas = search->atlas;
	struct flow_route *route = &search->route;

	route->channels[route->length++] = search->channel;
	for (uint32_t node;
	     (node = switch_behind(atlas->fabric, route->channels[route->length - 1])) != NONE;) {
		if (route->length == MAX_ROUTE_LINKS || !passes(atlas, search->lid, node) ||
		    !is_free(atlas, exit_for(atlas, node, search->lid)))
			return false;
		route->channels[route->length++] = exit_for(atlas, node, search->lid);
	}
	return true;
}

/* Preferred channels first and, of the rest, hosts before switches. */
static unsigned turn_of(const struct atlas *atlas, uint32_t channel)
{
	return atlas->ways[channel] & WAY_PREFERRED ? 0 : on_switch(atlas->fabric, channel) ? 2 : 1;
}

/* Returns how many channels lead from a sender to `node`, with `depth` of them found; or 0. */
static unsigned go_up(struct search *search, uint32_t node, unsigned depth)
{
	const struct atlas *atlas = search->atlas;
	const struct fabric *fabric = atlas->fabric;
	unsigned ports = node_at(fabric, node)->port_count, found = 0;

	for (unsigned i = 0;
	     !found && i < 3 * ports && depth + search->route.length < MAX_ROUTE_LINKS; i++) {
		uint32_t entry = peer_of(
			fabric, port_index(fabric, node, 1 + (i + atlas->searches) % ports));

		if (entry == NONE || !is_free(atlas, entry) || !atlas->is_routed[entry] ||
		    turn_of(atlas, entry) != i / ports)
			continue;

		uint32_t before = port_at(fabric, entry)->node;

		search->upstream[depth] = entry;
		search->route.from = atlas->endpoint_of_port[entry];
		if (!on_switch(fabric, entry))
			found = can_send(atlas, search->route.from, &search->route) ? depth + 1 : 0;
		else if (passes(atlas, search->lid, before) &&
			 exit_for(atlas, before, search->lid) == entry)
			found = go_up(search, before, depth + 1);
	}
	return found;
}

static bool find_for_lid(const struct atlas *atlas, uint32_t channel, unsigned lid,
			 struct flow_route *found)
{
	uint32_t to = atlas->endpoint_of_lid[lid], node = port_at(atlas->fabric, channel)->node;
	bool starts_here = !on_switch(atlas->fabric, channel);
	struct search search;

	if ((!starts_here && !passes(atlas, lid, node)) || !is_available(atlas, to, RECEIVING))
		return false;
	search = (struct search){ atlas, channel, lid,
				  .route = { .from = atlas->endpoint_of_port[channel],
					     .to = to,
					     .path_bits = lid - lid_of_endpoint(atlas, to) } };
	if (!go_down(&search) ||
	    (starts_here && !can_send(atlas, search.route.from, &search.route)))
		return false;

	unsigned before = starts_here ? 0 : go_up(&search, node, 0);

	*found = search.route;
	found->length += before;
	memcpy(found->channels + before, search.route.channels,
	       search.route.length * sizeof(uint32_t));
	for (unsigned i = 0; i < before; i++)
		found->channels[i] = search.upstream[before - 1 - i];
	return starts_here || before;
}

static int merit_of(const struct atlas *atlas, const struct flow_route *route)
{
	int merit = 0;

	for (unsigned i = 0; i < route->length; i++)
		merit += atlas->ways[route->channels[i]] & WAY_PREFERRED ? 1 : -1;
	return merit;
}

/* The next LID from `lid` up to `end` that the channel's port may send, or `end`. */
static unsigned next_lid(const struct atlas *atlas, uint32_t channel, unsigned lid, unsigned end)
{
	if (!on_switch(atlas->fabric, channel))
		return lid;

	const GByteArray *table = node_of(atlas->fabric, channel)->tables->unicast;
	unsigned length = MIN(end, table->len);
	const uint8_t *entry =
		lid < length ? memchr(table->data + lid, port_at(atlas->fabric, channel)->number,
				      length - lid)
			     : NULL;

	return entry ? entry - table->data : end;
}

bool atlas_find(struct atlas *atlas, uint32_t channel, struct flow_route *route)
{
	unsigned found = 0;
	struct flow_route other;

	if (!atlas->is_routed[channel])
		return false;

	unsigned start = ++atlas->searches * SPREAD % atlas->lids;

	for (int lap = 0; lap < 2; lap++)
		for (unsigned end = lap ? start : atlas->lids, lid = lap ? 0 : start;
		     found < ROUTES_COMPARED && (lid = next_lid(atlas, channel, lid, end)) < end;
		     lid++)
			if (find_for_lid(atlas, channel, lid, &other) &&
			    (!found++ || merit_of(atlas, &other) > merit_of(atlas, route)))
				*route = other;
	return found;
}

bool atlas_join(const struct atlas *atlas, uint32_t from, uint32_t to, struct flow_route *route)
{
	uint32_t channel = port_of_endpoint(atlas, from);

	return is_free(atlas, channel) &&
	       find_for_lid(atlas, channel, lid_of_endpoint(atlas, to), route);
}

void atlas_take(struct atlas *atlas, const struct flow_route *route)
{
	for (unsigned i = 0; i < route->length; i++)
		atlas->ways[route->channels[i]] |= WAY_TAKEN;
	atlas->host_is_busy[SIDES * atlas->host_of_endpoint[route->from] + SENDING] = true;
	atlas->host_is_busy[SIDES * atlas->host_of_endpoint[route->to] + RECEIVING] = true;
}

void atlas_next_round(struct atlas *atlas)
{
	for_each_port(atlas->fabric, channel)
		atlas->ways[channel] &= ~WAY_TAKEN;
	memset(atlas->host_is_busy, 0, SIDES * atlas->prober->stations->len);
}
