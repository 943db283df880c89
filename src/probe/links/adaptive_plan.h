#pragma once

/* Where switches choose the way, and the rounds that load those links. */

#include "probe/links/link_tester.h"

/* Whether a switch at either end of the channel routes adaptively. */
bool is_adaptive_channel(const struct shape *shape, const struct fabric *fabric, uint32_t channel);
/* Returns the end whose switch's links are compared: the lower in a tree, else the sending one. */
uint32_t hub_end(const struct shape *shape, const struct fabric *fabric, uint32_t channel);
/* Returns for each channel whether it is adaptive, and above an endpoint. The caller frees that. */
bool *adaptive_channels_in_reach(const struct link_tester *tester);
/*
 * Returns for each switch up to this tier a number that it shares with those that it reaches
 * without a higher one: at tier 1 each leaf stands alone, and at tier 2 a pod shares one. Free the
 * array.
 */
uint32_t *groups_up_to(const struct link_tester *tester, unsigned tier);

/*
 * Returns rounds, each an array of struct flow, that load those `wanted` channels that are
 * adaptive. The caller frees the result.
 */
GPtrArray *plan_adaptive(const struct link_tester *tester, const bool *wanted);

/* Returns more such rounds, with other partners. */
GPtrArray *plan_adaptive_again(const struct link_tester *tester, const bool *wanted);
