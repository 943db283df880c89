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

enum way_mark {
	WAY_TAKEN = 1 << 0, /* by a flow of this round */
	WAY_AVOIDED = 1 << 1,
	WAY_PREFERRED = 1 << 2,
};

struct atlas {
	const struct prober *prober;
	const struct fabric *fabric;
	uint32_t *endpoint_of_port; /* or NONE */
	bool *is_routed; /* by channel: the tables send traffic between endpoints through it */
	uint8_t *ways; /* by channel: enum way_mark, which steer the search */
	/* A host's memory may not feed all its adapters, so by default it sends one flow and takes
	 * one. */
	bool hosts_are_shared;
	/* Private: */
	uint32_t *endpoint_of_lid, *host_of_endpoint;
	bool *host_is_busy;
	uint8_t *passages; /* a bit for each LID and switch: traffic passes there, and arrives */
	unsigned switches, lids, searches;
};

/* The endpoints must all be cabled to switches. Where a switch routes adaptively, routes end. */
struct atlas *atlas_new(const struct prober *prober);
void atlas_free(struct atlas *atlas);

/* A route across `channel` that uses no other that is taken or avoided. Each search starts
 * elsewhere. */
bool atlas_find(struct atlas *atlas, uint32_t channel, struct flow_route *route);
/* The route between two endpoints of one switch, if it is free. */
bool atlas_join(const struct atlas *atlas, uint32_t from, uint32_t to, struct flow_route *route);
void atlas_take(struct atlas *atlas, const struct flow_route *route);
/* Frees what was taken. */
void atlas_next_round(struct atlas *atlas);

static inline void atlas_mark(struct atlas *atlas, uint32_t channel, enum way_mark mark,
			      bool is_set)
{
	atlas->ways[channel] = (atlas->ways[channel] & ~mark) | (is_set ? mark : 0);
}

static inline uint32_t port_of_endpoint(const struct atlas *atlas, uint32_t endpoint)
{
	return endpoint_at(atlas->prober->probing, endpoint)->port;
}

static inline uint32_t leaf_of_endpoint(const struct atlas *atlas, uint32_t endpoint)
{
	return port_at(atlas->fabric, peer_of(atlas->fabric, port_of_endpoint(atlas, endpoint)))
		->node;
}
