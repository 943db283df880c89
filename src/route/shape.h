#pragma once

/* The tiers of a tree-shaped fabric, inferred from its cabling alone. */

#include "fabric/fabric.h"

enum {
	MAX_TIERS = 5
};

struct tier {
	unsigned switches;
	double down_gbps, up_gbps; /* of all its links, in one direction */
};

struct shape {
	unsigned tier_count; /* 0 if the fabric is not a tree */
	struct tier tiers[MAX_TIERS + 1]; /* from 1, the leaves */
	/* By node; 0 for what is not a switch, and in a fabric that is not a tree. */
	uint8_t *tier_of;
};

struct shape *shape_new(const struct fabric *snapshot);
void shape_free(struct shape *shape);
typedef struct shape Shape;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shape, shape_free)

/* Whether an adapter or router is cabled to this port. */
bool leads_to_host(const struct fabric *fabric, uint32_t port);
/* Returns the other switch that is cabled to this port, or NONE. */
uint32_t switch_behind(const struct fabric *fabric, uint32_t port);
bool is_uplink(const struct shape *shape, const struct fabric *fabric, uint32_t port);
/*
 * Returns the hosts' bandwidth divided by that of the uplinks of the narrowest tier, or 0 if there
 * are no uplinks.
 */
double shape_oversubscription(const struct shape *shape);
