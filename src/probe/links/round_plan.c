#include "probe/links/round_plan.h"

#include "probe/marks.h"
#include "route/shape.h"

struct neighbours {
	uint32_t from, to;
};

GArray *routes_new(void)
{
	return g_array_new(false, false, sizeof(struct flow_route));
}

GArray *flows_along(const GArray *routes)
{
	GArray *flows = flows_new();

	for (guint i = 0; i < routes->len; i++) {
		const struct flow_route *route = route_at(routes, i);

		flows_add(flows, route->from, route->to, route->length)->path_bits =
			route->path_bits;
	}
	return flows;
}

static GPtrArray *plan_new_rounds(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

double channel_usable_gbps(const struct fabric *fabric, uint32_t channel, unsigned mtu)
{
	return link_usable_gbps(rate_gbps(link_rate(fabric, channel)), mtu);
}

static void add_route(struct route_finder *finder, const struct flow_route *route, GArray *round)
{
	route_finder_reserve(finder, route);
	g_array_append_vals(round, route, 1);
}

static double route_usable_gbps(const struct route_finder *finder, const struct flow_route *route)
{
	struct measurement like = { .from = route->from, .to = route->to };
	double gbps = usable_gbps(finder->prober, &like);

	for (unsigned i = 0; i < route->length; i++)
		gbps = fmin(gbps, channel_usable_gbps(finder->fabric, route->channels[i], 0));
	return gbps;
}

bool plan_load(struct route_finder *finder, uint32_t channel, GArray *round)
{
	double missing = channel_usable_gbps(finder->fabric, channel, 0);
	double slack = missing * (1 - finder->prober->rules->pass_percent / 100);
	guint before = round->len;
	struct flow_route route;

	while ((round->len == before || missing > slack) &&
	       route_finder_across(finder, channel, &route)) {
		add_route(finder, &route, round);
		missing -= route_usable_gbps(finder, &route) ?: missing;
		if (!link_joins_switches(finder->fabric, channel))
			break;
	}
	return round->len > before;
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

GPtrArray *plan_all_links(struct route_finder *finder)
{
	g_autoptr(GArray) neighbours = list_neighbours(finder);

	return cover(finder, neighbours);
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
