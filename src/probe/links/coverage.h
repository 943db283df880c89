#pragma once

#include "probe/links/link_tester.h"

/*
 * Lists what became of each `wanted` channel, of which those with a status are blamed, and reports
 * the links that were not tested in full. That is a warning if they `were_chosen`.
 */
void report_coverage(struct link_tester *tester, const bool *wanted, const uint8_t *statuses,
		     bool were_chosen);
