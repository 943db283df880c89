#pragma once

/* One test at one size on one rail, and what is made of it. Private to this folder. */

#include "probe/marks.h"
#include "probe/round.h"
#include "route/distance.h"

struct test_series {
	struct traffic traffic;
	const GArray *members; /* the rail's endpoints */
	uint32_t first, end; /* its measurements */
	bool is_cliff; /* which explains why they are slow */
};

unsigned hops_between(const struct prober *prober, struct distances *distances, uint32_t a,
		      uint32_t b);

/* Marks the slow measurements, retests them alone, and reports who is to blame. */
void judge_series(struct prober *prober, struct distances *distances, const GArray *all);
/* Reports sizes that are far slower than those one byte away. */
void judge_cliffs(struct prober *prober, GArray *all);
