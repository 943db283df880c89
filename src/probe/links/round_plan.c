#include "probe/links/round_plan.h"

#include "base/each.h"
#include "probe/marks.h"
#include "route/shape.h"

enum {
	MOST_FLOWS_IN_A_LOAD = 16
};

/* A channel with less left than this would only hold another flow back. */
#define SHARE_THAT_IS_ROOM 0.2

struct neighbours {
	uint32_t from, to;
};

GArray *routes_new(void)
{
	return g_array_new(false, false, sizeof(struct flow_route));
}

GArray *flows_along(const struct fabric *fabric, const GArray *routes)
{
	GArray *flows = flows_new();

	for (guint i = 0; i < routes->len; i++) {
		const struct flow_route *route = route_at(routes, i);
		struct flow *flow = flows_add(flows, route->from, route->to, route->length);

		flow->path_bits = route->path_bits;
		flow->ceiling_gbps = route_ceiling_gbps(fabric, route);
	}
	return flows;
}

static GPtrArray *plan_new_rounds(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

double channel_target_gbps(const struct route_finder *finder, uint32_t channel, unsigned mtu)
{
	const struct prober *prober = finder->prober;
	uint32_t endpoint = finder->endpoint_of_port[on_switch(finder->fabric, channel)
							     ? peer_of(finder->fabric, channel)
							     : channel];
	double gbps = channel_usable_gbps(finder->fabric, channel, mtu);

	if (endpoint == NONE)
		return gbps;
	return fmin(gbps, own_usable_gbps(prober, endpoint, mtu));
}

static void add_route(struct route_finder *finder, const struct flow_route *route, GArray *round)
{
	route_finder_reserve(finder, route);
	g_array_append_vals(round, route, 1);
}

/* The routes that fill one channel: those of `round` from `first` on. */
struct channel_load {
	struct route_finder *finder;
	GArray *round;
	guint first;
	double gbps[MOST_FLOWS_IN_A_LOAD]; /* what each should get */
};

/* Returns the rate that the load leaves of a channel. */
static double room_in(const struct channel_load *load, uint32_t channel)
{
	double room = channel_target_gbps(load->finder, channel, 0);

	for (guint i = load->first; i < load->round->len; i++)
		if (route_crosses(route_at(load->round, i), channel))
			room -= load->gbps[i - load->first];
	return room;
}

static void add_to_load(struct channel_load *load, const struct flow_route *route)
{
	double gbps = INFINITY;

	for (unsigned i = 0; i < route->length; i++)
		gbps = fmin(gbps, room_in(load, route->channels[i]));
	load->gbps[load->round->len - load->first] = gbps;
	add_route(load->finder, route, load->round);
	for (unsigned i = 0; i < route->length; i++)
		route_finder_set_flag(
			load->finder, route->channels[i], CHANNEL_RESERVED,
			room_in(load, route->channels[i]) <=
				SHARE_THAT_IS_ROOM *
					channel_target_gbps(load->finder, route->channels[i], 0));
}

static double pass_share(const struct route_finder *finder)
{
	return finder->prober->rules->pass_percent / 100;
}

static struct channel_load load_channel(struct route_finder *finder, uint32_t channel,
					GArray *round)
{
	struct channel_load load = { finder, round, round->len, { 0 } };
	double slack = channel_target_gbps(finder, channel, 0) * (1 - pass_share(finder)) / 2;
	struct flow_route route;

	while (round->len - load.first < MOST_FLOWS_IN_A_LOAD &&
	       (round->len == load.first || room_in(&load, channel) > slack) &&
	       route_finder_across(finder, channel, &route))
		add_to_load(&load, &route);
	for (guint i = load.first; i < round->len; i++)
		route_finder_reserve(finder, route_at(round, i));
	return load;
}

static double gbps_in(const struct channel_load *load, uint32_t channel)
{
	return channel_target_gbps(load->finder, channel, 0) - room_in(load, channel);
}

static void withdraw(struct channel_load *load)
{
	for (guint i = load->first; i < load->round->len; i++)
		route_finder_release(load->finder, route_at(load->round, i));
	g_array_set_size(load->round, load->first);
}

bool plan_load(struct route_finder *finder, uint32_t channel, GArray *round)
{
	return load_channel(finder, channel, round).first < round->len;
}

/* Each endpoint and the one on its leaf's next port, since a split cable feeds adjacent ports. */
static GArray *list_neighbours(const struct route_finder *finder)
{
	GArray *all = g_array_new(false, false, sizeof(struct neighbours));

	for (uint32_t leaf = 0; leaf < finder->switches; leaf++) {
		struct neighbours pair = { NONE, NONE };
		uint32_t first = NONE;

		for_each_port_of(finder->fabric, leaf, port) {
			uint32_t peer = peer_of(finder->fabric, port);

			if (peer == NONE || finder->endpoint_of_port[peer] == NONE)
				continue;
			pair = (struct neighbours){ pair.to, finder->endpoint_of_port[peer] };
			if (first == NONE)
				first = pair.to;
			else
				g_array_append_val(all, pair);
		}
		pair = (struct neighbours){ pair.to, first };
		if (pair.from != pair.to)
			g_array_append_val(all, pair);
	}
	return all;
}

static void cover_with(struct route_finder *finder, const struct flow_route *route, GArray *round)
{
	add_route(finder, route, round);
	for (unsigned i = 0; i < route->length; i++)
		route_finder_set_flag(finder, route->channels[i], CHANNEL_PREFERRED, false);
}

/* Leaves in `waiting` those that find no room. */
static void add_neighbours(struct route_finder *finder, GArray *waiting, GArray *round)
{
	guint kept = 0;
	struct flow_route route;

	for (guint i = 0; i < waiting->len; i++) {
		struct neighbours pair = g_array_index(waiting, struct neighbours, i);

		if (route_finder_within_leaf(finder, pair.from, pair.to, &route))
			cover_with(finder, &route, round);
		else
			g_array_index(waiting, struct neighbours, kept++) = pair;
	}
	g_array_set_size(waiting, kept);
}

/* Links between switches go first, since their flows cover hosts' links on the way. */
static void add_flows(struct route_finder *finder, uint8_t required_marks, GArray *round)
{
	struct flow_route route;

	for (int of_hosts = 0; of_hosts < 2; of_hosts++)
		for_each_port(finder->fabric, channel)
			if ((finder->channel_flags[channel] &
			     (CHANNEL_RESERVED | required_marks)) == required_marks &&
			    finder->is_routed[channel] &&
			    link_joins_switches(finder->fabric, channel) != of_hosts &&
			    route_finder_across(finder, channel, &route))
				cover_with(finder, &route, round);
}

static GPtrArray *cover(struct route_finder *finder, GArray *neighbours)
{
	GPtrArray *plan = plan_new_rounds();

	for_each_port(finder->fabric, channel)
		finder->channel_flags[channel] = finder->is_routed[channel] ? CHANNEL_PREFERRED : 0;
	for (;; route_finder_next_round(finder)) {
		g_autoptr(GArray) round = routes_new();

		if (neighbours)
			add_neighbours(finder, neighbours, round);
		add_flows(finder, CHANNEL_PREFERRED, round);
		if (!round->len)
			return plan;
		if (!neighbours)
			add_flows(finder, 0, round);
		g_ptr_array_add(plan, g_steal_pointer(&round));
	}
}

/* By channel: the most that the rounds so far load it with, and the most that any could. */
struct fill {
	float planned_gbps, possible_gbps;
};

static void note_load(struct fill *fills, const struct channel_load *load)
{
	for (guint i = load->first; i < load->round->len; i++)
		for (unsigned hop = 0; hop < route_at(load->round, i)->length; hop++) {
			uint32_t channel = route_at(load->round, i)->channels[hop];

			fills[channel].planned_gbps =
				fmaxf(fills[channel].planned_gbps, (float)gbps_in(load, channel));
		}
}

static struct fill *survey_fills(struct route_finder *finder, const GPtrArray *plan)
{
	struct fill *fills = g_new0(struct fill, finder->fabric->ports->len + 1);
	g_autoptr(GArray) trial = routes_new();

	for_each_item(GArray, plan, round)
		for (guint i = 0; i < round->len; i++) {
			struct channel_load load = { finder, trial, 0, { 0 } };

			add_to_load(&load, route_at(round, i));
			note_load(fills, &load);
			withdraw(&load);
		}
	for_each_port(finder->fabric, channel) {
		if (!finder->is_routed[channel] ||
		    fills[channel].planned_gbps >=
			    pass_share(finder) * channel_target_gbps(finder, channel, 0))
			continue;

		struct channel_load load = load_channel(finder, channel, trial);

		fills[channel].possible_gbps = (float)gbps_in(&load, channel);
		withdraw(&load);
	}
	return fills;
}

/* A load that other flows keep from its full size waits, unless it is the first of its round. */
static void add_fill(struct route_finder *finder, uint32_t channel, struct fill *fills,
		     GArray *round)
{
	double wanted = pass_share(finder) * fills[channel].possible_gbps;

	if (fills[channel].planned_gbps >= wanted ||
	    finder->channel_flags[channel] & CHANNEL_RESERVED)
		return;

	struct channel_load load = load_channel(finder, channel, round);

	if (load.first && gbps_in(&load, channel) < wanted) {
		withdraw(&load);
		return;
	}
	note_load(fills, &load);
	fills[channel].possible_gbps = 0;
}

GPtrArray *plan_all_links(struct route_finder *finder)
{
	g_autoptr(GArray) neighbours = list_neighbours(finder);
	GPtrArray *plan = cover(finder, neighbours);
	g_autofree struct fill *fills = survey_fills(finder, plan);

	for (;; route_finder_next_round(finder)) {
		g_autoptr(GArray) round = routes_new();

		for_each_port(finder->fabric, channel)
			add_fill(finder, channel, fills, round);
		if (!round->len)
			return plan;
		g_ptr_array_add(plan, g_steal_pointer(&round));
	}
}

GPtrArray *plan_burn_in(struct route_finder *finder)
{
	finder->hosts_are_shared = true;

	GPtrArray *plan = cover(finder, NULL);

	finder->hosts_are_shared = false;
	return plan;
}

GPtrArray *plan_chosen_links(struct route_finder *finder, const bool *wanted)
{
	GPtrArray *plan = plan_new_rounds();
	g_autofree bool *is_left = g_memdup2(wanted, finder->fabric->ports->len);

	for (int avoids = 1; avoids >= 0; avoids--) {
		for_each_port(finder->fabric, channel)
			finder->channel_flags[channel] =
				avoids && wanted[channel] ? CHANNEL_AVOIDED : 0;
		for (;; route_finder_next_round(finder)) {
			g_autoptr(GArray) round = routes_new();

			for_each_port(finder->fabric, channel)
				if (is_left[channel] &&
				    !(finder->channel_flags[channel] & CHANNEL_RESERVED))
					is_left[channel] = !plan_load(finder, channel, round);
			if (!round->len)
				break;
			g_ptr_array_add(plan, g_steal_pointer(&round));
		}
	}
	return plan;
}
