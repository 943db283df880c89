#pragma once

/* Finds pairs of endpoints whose route crosses a given channel. */

#include "probe/paths.h"

enum channel_flag {
	CHANNEL_RESERVED = 1 << 0, /* by a flow of this round */
	CHANNEL_AVOIDED = 1 << 1,
	CHANNEL_PREFERRED = 1 << 2,
};

struct route_finder {
	const struct prober *prober;
	const struct fabric *fabric;
	uint32_t *endpoint_of_port; /* or NONE */
	bool *is_routed; /* by channel: the tables send traffic between endpoints through it */
	uint8_t *channel_flags; /* by channel: enum channel_flag */
	/*
	 * A host's memory may not feed all its adapters, so by default it sends one flow and takes
	 * one.
	 */
	bool hosts_are_shared;
	/* Private: */
	uint32_t *endpoint_of_lid;
	uint32_t *busy_rails; /* by host and side: the endpoint that is in use, plus 1 */
	uint8_t *reach_bits; /* a bit for each LID and switch: traffic passes there, and arrives */
	unsigned switches, lids, searches;
};

/*
 * Follows the forwarding tables between those of the prober's endpoints that are cabled to
 * switches. Routes that a switch forwards adaptively to another are left out. Free the result with
 * route_finder_free().
 */
struct route_finder *route_finder_new(const struct prober *prober);
void route_finder_free(struct route_finder *finder);

/*
 * Finds a route across `channel` whose other channels are neither reserved nor avoided. Returns
 * false if there is none. Each call starts its search at another LID, so the routes vary.
 */
bool route_finder_across(struct route_finder *finder, uint32_t channel, struct flow_route *route);
/* Finds the route between two endpoints of one switch. Returns false if it is not free. */
bool route_finder_within_leaf(const struct route_finder *finder, uint32_t from, uint32_t to,
			      struct flow_route *route);
/* Keeps later routes of this round off the route's channels and hosts. */
void route_finder_reserve(struct route_finder *finder, const struct flow_route *route);
/* Undoes that. It frees the channels and hosts also if another route had reserved them. */
void route_finder_release(struct route_finder *finder, const struct flow_route *route);
/* Releases all reservations. */
void route_finder_next_round(struct route_finder *finder);

static inline void route_finder_set_flag(struct route_finder *finder, uint32_t channel,
					 enum channel_flag mark, bool is_set)
{
	finder->channel_flags[channel] =
		(finder->channel_flags[channel] & ~mark) | (is_set ? mark : 0);
}

static inline uint32_t port_of_endpoint(const struct route_finder *finder, uint32_t endpoint)
{
	return endpoint_at(finder->prober->probing, endpoint)->port;
}
