#pragma once

#include "probe/links/link_tester.h"

/*
 * Adds a struct probed_link for each `wanted` channel, and reports the links that were not tested
 * in full: as a warning if `were_chosen`. `statuses` holds the enum link_status of the channels
 * that were blamed, and 0 for the rest.
 */
void report_coverage(struct link_tester *tester, const bool *wanted, const uint8_t *statuses,
		     bool were_chosen);
