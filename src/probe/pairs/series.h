#pragma once

/* A series is the measurements of one test at one size on one rail. Private to this folder. */

#include "probe/marks.h"
#include "probe/round.h"
#include "route/distance.h"

struct test_series {
	struct traffic traffic;
	const GArray *members; /* the rail's endpoints */
	uint32_t first, end; /* its measurements */
	bool is_cliff; /* the size explains why they are slow: see judge_cliffs() */
};

/* Returns the number of links between two endpoints, or 0 if that is unknown. */
unsigned hops_between(const struct prober *prober, struct distances *distances, uint32_t a,
		      uint32_t b);

/*
 * Marks the slow measurements in `all`, an array of struct test_series, retests them alone, and
 * reports the hosts and pairs that are to blame.
 */
void judge_series(struct prober *prober, struct distances *distances, const GArray *all);
/*
 * Reports message sizes that are far slower than a size one byte away, and sets their `is_cliff`.
 */
void judge_cliffs(struct prober *prober, GArray *all);
