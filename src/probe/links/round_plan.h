#pragma once

/*
 * Plans the rounds of a probe of links. A round is an array of struct flow_route, and a plan is an
 * array of rounds. The caller frees every array that is returned.
 */

#include "probe/links/route_finder.h"
#include "probe/round.h"

GArray *routes_new(void);

static inline struct flow_route *route_at(const GArray *routes, guint index)
{
	return &g_array_index(routes, struct flow_route, index);
}

/* Returns an array with a struct flow for each route. */
GArray *flows_along(const struct fabric *fabric, const GArray *routes);

/* Returns the rate that fills a channel. On a host's own link, that is the host's usable rate. */
double channel_target_gbps(const struct route_finder *finder, uint32_t channel, unsigned mtu);
/*
 * Adds routes across a channel to `round`, and reserves them, until their flows could fill the
 * channel. They share other channels only where those have room. Returns false if it found none.
 */
bool plan_load(struct route_finder *finder, uint32_t channel, GArray *round);

/*
 * Plans a flow across every routed channel, and from every host to its neighbour on the leaf. No
 * two flows of these rounds share a channel. Further rounds fill the channels that are faster than
 * those flows.
 */
GPtrArray *plan_all_links(struct route_finder *finder);
/* Plans flows across every routed channel, with as many in each round as fit. */
GPtrArray *plan_burn_in(struct route_finder *finder);
/* Plans flows that fill each `wanted` channel, if possible without crossing another wanted one. */
GPtrArray *plan_chosen_links(struct route_finder *finder, const bool *wanted);
