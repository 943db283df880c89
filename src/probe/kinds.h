#pragma once

/*
 * Endpoints whose link and PCIe path allow the same rate are of one kind, and are judged against
 * each other.
 */

#include "probe/marks.h"

enum {
	/* A larger share of hosts with slower or fewer adapters is a design, not a fault. */
	ODD_ONE_IN = 10,
	FEWEST_TO_COMPARE = 4,
};

/* Returns the measurement in the middle of those that are alike to the best tenth of the kind. */
const struct measurement *typical_of_kind(const struct prober *prober,
					  const struct pair_kind *kind);

/*
 * Finds the kinds in which all pairs fall short of their usable rate, also alone. Reports each
 * once, and has `marks` judge it by its median.
 */
void find_slow_kinds(struct pass_marks *marks, const struct traffic *traffic);
