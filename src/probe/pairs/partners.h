#pragma once

/* Who sends to whom on one rail. */

#include "probe/prober.h"

enum {
	MOST_MEMBERS_FOR_ALL_PAIRS = 8 /* by default */
};

/* Returns the pattern that is used for so many endpoints; PATTERN_DEFAULT stands for a cover. */
enum pattern pattern_for(const struct prober *prober, unsigned members);

/*
 * Returns the tests of a rail as an array of struct pair, from endpoint `a` to endpoint `b`, in an
 * order that fills rounds well. With `each_way` a pair is listed in both directions. Free it.
 *
 * A cover pairs each endpoint with a neighbour of its own kind, which tests the hosts, and has it
 * send to the next leaf, which tests the uplinks. A sample also sends to the far side of the list.
 */
GArray *list_pairs(const struct prober *prober, const GArray *members, bool each_way);

/* Shuffles an array of struct pair so that any stretch of it starts evenly from all leaves. */
void spread_over_leaves(const struct prober *prober, GArray *pairs, guint32 seed);
