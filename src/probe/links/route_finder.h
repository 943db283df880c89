#pragma once

/*
 * Finds pairs of endpoints whose route crosses a given channel. A channel is one direction of a
 * link, and goes by the port that sends into it.
 */

#include "probe/prober.h"

enum {
	MAX_ROUTE_LINKS = 24
};

struct flow_route {
	uint32_t from, to;
	uint8_t path_bits, length;
	uint32_t channels[MAX_ROUTE_LINKS];
};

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
	uint8_t *channel_flags; /* by channel: enum channel_flag, which steer the search */
	/* A host's memory may not feed all its adapters, so by default it sends one flow and takes
	 * one. */
	bool hosts_are_shared;
	/* Private: */
	uint32_t *endpoint_of_lid, *host_of_endpoint;
	bool *host_is_busy;
	uint8_t *reach_bits; /* a bit for each LID and switch: traffic passes there, and arrives */
	unsigned switches, lids, searches;
};

/* The endpoints must all be cabled to switches. Where a switch routes adaptively, routes end. */
struct route_finder *route_finder_new(const struct prober *prober);
void route_finder_free(struct route_finder *finder);

/* A route across `channel` that uses no other that is taken or avoided. Each search starts
 * elsewhere. */
bool route_finder_across(struct route_finder *finder, uint32_t channel, struct flow_route *route);
/* The route between two endpoints of one switch, if it is free. */
bool route_finder_within_leaf(const struct route_finder *finder, uint32_t from, uint32_t to,
			      struct flow_route *route);
void route_finder_reserve(struct route_finder *finder, const struct flow_route *route);
/* Frees what was taken. */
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

static inline uint32_t leaf_of_endpoint(const struct route_finder *finder, uint32_t endpoint)
{
	return port_at(finder->fabric, peer_of(finder->fabric, port_of_endpoint(finder, endpoint)))
		->node;
}
