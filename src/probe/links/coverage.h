#pragma once

#include "probe/links/link_tester.h"

/* What the user asked about, which says how much it matters that a link went untested. */
enum link_interest {
	INTEREST_IN_HOSTS,
	INTEREST_IN_ALL_LINKS,
	INTEREST_IN_EACH_LINK,
};

/*
 * Lists the `wanted` links in the probing, with the enum link_status that `blamed` has for a
 * channel or else the one that its flows give, and reports those that were not fully tested.
 */
void report_coverage(struct link_tester *tester, const bool *wanted, const uint8_t *blamed,
		     enum link_interest interest);
