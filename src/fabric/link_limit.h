#pragma once

/* The best that a link's hardware can do, whatever its cable and its settings. */

#include "fabric/devices.h"

/* What the two ports support. A part is 0 if neither they nor their splitting tell it. */
struct rate ports_limit(const struct fabric *fabric, uint32_t port);
/* That, within what both families can do; all 0 if a family is not known. */
struct rate families_limit(const struct fabric *fabric, uint32_t port);
/* Whether an end may be half of a split port, although that cannot be told. */
bool link_may_be_split(const struct fabric *fabric, uint32_t port);

/* The adapter at one end, if its family has boards of half the rate; or NULL. */
const struct node *possible_half_rate_adapter(const struct fabric *fabric, uint32_t port);
/*
 * Lowers `rate` to what a half-rate board at one end can do. Such a board has two lanes at its
 * family's speed or four at the speed before, and its port claims four at the higher.
 */
struct rate fit_to_board(const struct fabric *fabric, uint32_t port, struct rate rate);
/* The lower of each part; an unknown part of `limit` lowers nothing. */
struct rate rate_within(struct rate rate, struct rate limit);
