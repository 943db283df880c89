#pragma once

/*
 * Under adaptive routing the tables do not give the path, and traffic steers round a weak link. So
 * parallel links are loaded together, and their counters compared.
 */

#include "probe/links/link_tester.h"

/* Whether a switch at either end chooses for itself. */
bool is_adaptive_channel(const struct fabric *fabric, uint32_t channel);

/* Rounds, as arrays of struct flow, that load the adaptive ones among the `wanted` channels. */
GPtrArray *plan_adaptive(const struct link_tester *tester, const bool *wanted);
/* Runs them, reports the weak channels, and sets their enum link_status. */
void compare_parallel_links(struct link_tester *tester, const GPtrArray *plan, const bool *wanted,
			    uint8_t *statuses);
