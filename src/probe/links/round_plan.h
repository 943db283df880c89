#pragma once

/* Plans rounds. A round is an array of struct flow_route, and a plan is an array of rounds. */

#include "probe/links/route_finder.h"
#include "probe/round.h"

GArray *routes_new(void);

static inline struct flow_route *route_at(const GArray *routes, guint index)
{
	return &g_array_index(routes, struct flow_route, index);
}

/* A flow for each. */
GArray *flows_along(const GArray *routes);

/* What a channel can deliver; 0 if its rate is unknown. */
double channel_usable_gbps(const struct fabric *fabric, uint32_t channel, unsigned mtu);
/*
 * Adds and takes flows across a channel until they could fill it. False if there is not even one.
 */
bool plan_load(struct route_finder *finder, uint32_t channel, GArray *round);

/*
 * Every routed channel, and every host with its neighbour. No two flows of a round share a channel.
 */
GPtrArray *plan_all_links(struct route_finder *finder);
/* The same channels, with each round as full as it can be. */
GPtrArray *plan_burn_in(struct route_finder *finder);
/* Fills each channel for which `wanted` is true, if possible without crossing another such. */
GPtrArray *plan_chosen_links(struct route_finder *finder, const bool *wanted);
