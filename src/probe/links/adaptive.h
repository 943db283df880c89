#pragma once

/*
 * Under adaptive routing the tables do not give the path, and traffic steers round a weak link. So
 * parallel links are loaded together, and their counters compared.
 */

#include "probe/links/link_tester.h"

/* Whether a switch at either end of the channel routes adaptively. */
bool is_adaptive_channel(const struct fabric *fabric, uint32_t channel);

/*
 * Returns rounds, each an array of struct flow, that load those `wanted` channels that are
 * adaptive. The caller frees the result.
 */
GPtrArray *plan_adaptive(const struct link_tester *tester, const bool *wanted);
/*
 * Runs the rounds of plan_adaptive(), reports channels that carry less than those beside them, and
 * sets their enum link_status in `statuses`.
 */
void compare_parallel_links(struct link_tester *tester, const GPtrArray *plan, const bool *wanted,
			    uint8_t *statuses);
