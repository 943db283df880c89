#pragma once

/* A series is the measurements of one test at one size on one rail. Private to this folder. */

#include "probe/marks.h"
#include "probe/paths.h"

struct test_series {
	struct traffic traffic;
	const GArray *members; /* the rail's endpoints */
	uint32_t first, end; /* its measurements */
	bool is_cliff; /* the size explains why they are slow: see judge_cliffs() */
};

/* Returns how many rounds a series takes if no flows collide. */
unsigned series_rounds(const struct prober *prober, const struct test_series *series);
/*
 * Runs the series. Flows whose routes are known share no link. The others run again in thinner
 * rounds if they are slow, until they agree with the same pairs alone. `widest` is the most flows
 * to a round, and is lowered when that proves too many.
 */
void run_series(struct prober *prober, struct test_series *series, guint *widest);

/*
 * Marks the slow measurements in `all`, an array of struct test_series, and retests them alone.
 * Reports the pairs and leaves that are to blame, and notes the hosts in their endpoints' misses.
 */
void judge_series(struct prober *prober, const GArray *all);
/*
 * Reports message sizes that are far slower than a size one byte away, and sets their `is_cliff`.
 */
void judge_cliffs(struct prober *prober, GArray *all);

/*
 * Reports the leaves whose hosts are all slow, or all slow with other leaves, once the series'
 * measurements have their status.
 */
void judge_leaves(struct pass_marks *marks, const struct test_series *series);
