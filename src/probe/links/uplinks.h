#pragma once

/*
 * Under adaptive routing, uplinks that are all slow alike show no laggard. They show in what the
 * hosts below them send and receive together.
 */

#include "probe/links/link_tester.h"

/*
 * Returns for each node, first for sending and then for receiving, whether it is a leaf whose hosts
 * got clearly less through in this round than they and its uplinks allow. Free the array.
 */
bool *find_held_back_leaves(const struct link_tester *tester, const GArray *flows);
/*
 * Judges the rounds of plan_adaptive() that have run, and reports the leaves and pods whose uplinks
 * carry too little though `statuses` blames none of them.
 */
void report_slow_uplinks(struct link_tester *tester, const GPtrArray *plan, uint8_t *statuses);
