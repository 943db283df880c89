#pragma once

/* Without management access, which endpoints share a leaf is learned from their traffic. */

#include "probe/prober.h"

/* Returns how many rounds learn_leaves() takes for this rail; 0 if it need not learn. */
unsigned leaf_rounds(const struct prober *prober, const GArray *members);
/* The test that it runs. */
struct traffic leaf_traffic(const struct prober *prober);
/* Gives one `leaf` to those neighbours in the list whose latency shows one switch between them. */
void learn_leaves(struct prober *prober, const GArray *members);
/* Flows within a leaf cannot collide, so a learned one in which some did is none. */
void forget_leaves_with_collisions(struct prober *prober, uint32_t first, uint32_t end);

/* Follows a chain of indices to the one that leads to itself, and shortens the chain. */
uint32_t leader_of(uint32_t *leaders, uint32_t index);
