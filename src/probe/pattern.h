#pragma once

/* Which endpoints are paired in which round. No endpoint is in two pairs of one round. */

#include <glib.h>
#include <stdbool.h>

enum pattern {
	PATTERN_DEFAULT, /* see pairs/partners.h */
	PATTERN_ALL,
	PATTERN_QUICK,
	PATTERN_RING,
	PATTERN_COUNT,
};

struct pair {
	unsigned a, b;
};

extern const char *const pattern_names[PATTERN_COUNT];

/* Returns how many rounds the pattern takes for this many endpoints. */
unsigned pattern_rounds(enum pattern pattern, unsigned members);
/*
 * Returns the pairs of one round, counted from 0, as an array of struct pair. The caller frees it.
 */
GArray *pattern_pairs(enum pattern pattern, unsigned members, unsigned round);
