#pragma once

/*
 * Under adaptive routing the tables do not give the path, and traffic steers round a weak link. So
 * parallel links are loaded together, and their counters compared.
 */

#include "probe/links/adaptive_plan.h"

/*
 * Runs the rounds of plan_adaptive(), reports the cables and switches that carry too little, and
 * sets their channels' enum link_status in `statuses`.
 */
void compare_parallel_links(struct link_tester *tester, const GPtrArray *plan, const bool *wanted,
			    uint8_t *statuses);
