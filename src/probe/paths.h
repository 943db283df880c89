#pragma once

/*
 * What the snapshot says of the way between two endpoints. A channel is one direction of a link,
 * and is identified by the port that sends into it.
 */

#include "probe/round.h"

enum {
	MAX_ROUTE_LINKS = 24
};

/* Two endpoints, and the channels from one to the other in order. */
struct flow_route {
	uint32_t from, to;
	uint8_t path_bits, length;
	uint32_t channels[MAX_ROUTE_LINKS];
};

static inline bool route_crosses(const struct flow_route *route, uint32_t channel)
{
	for (unsigned i = 0; i < route->length; i++)
		if (route->channels[i] == channel)
			return true;
	return false;
}

/* Follows the tables. Returns false if they are unknown, or a switch on the way may choose. */
bool route_between(const struct prober *prober, uint32_t from, uint32_t to,
		   struct flow_route *route);
/* Returns a channel's rate less the overhead of packets, or 0 if its rate is unknown. */
double channel_usable_gbps(const struct fabric *fabric, uint32_t channel, unsigned mtu);
/* Returns the data rate of the route's slowest link between switches, or 0 if it has none. */
float route_ceiling_gbps(const struct fabric *fabric, const struct flow_route *route);

/* Whether it is between switches, and only stored routes say which flows cross it. */
bool is_known_from_store(const struct prober *prober, uint32_t channel);

/* Returns a flow between two endpoints, with the hops and the ceiling that the snapshot gives. */
struct flow flow_between(const struct prober *prober, uint32_t from, uint32_t to);
/* Whether the switch of a cabled endpoint has been blamed. */
bool is_on_blamed_leaf(const struct prober *prober, uint32_t endpoint);
/* Whether a link or switch that has been blamed is known to lie between them. */
bool crosses_slow_part(const struct prober *prober, uint32_t from, uint32_t to);

/* Fills rounds with flows that share no endpoint and, where their routes are known, no channel. */
struct packer {
	const struct prober *prober;
	uint32_t round; /* from 1 */
	uint32_t *of_endpoint, *of_channel; /* the last round that used each */
};

struct packer packer_new(const struct prober *prober);
void packer_clear(struct packer *packer);
/* Whether the flow fits into the round. With `both_ways`, its way back must fit too. */
bool packer_has_room(const struct packer *packer, uint32_t from, uint32_t to, bool both_ways);
/* Appends the flow to `flows` if it fits, and returns whether it did. */
bool packer_add(struct packer *packer, uint32_t from, uint32_t to, bool both_ways, GArray *flows);

static inline void packer_next_round(struct packer *packer)
{
	packer->round++;
}
