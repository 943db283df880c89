#pragma once

#include "probe/links/causes.h"

/*
 * Adds findings for the tester's slow flows, and sets in `statuses` the enum link_status of each
 * channel that it blames or suspects.
 */
void report_causes(struct link_tester *tester, uint8_t *statuses);
