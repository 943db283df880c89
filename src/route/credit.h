#pragma once

/*
 * Credit loops. A packet holds room on one link while it waits for room on the next, so links that
 * wait for each other in a cycle can deadlock. Each virtual lane (VL) has room of its own, and a
 * path's service level (SL) decides its VL, so such a cycle is harmless if its paths differ in VL.
 */

#include "route/survey.h"

enum {
	MOST_PATH_QUERIES = 1024,
	LANE_COUNT = 16,
	DROP_LANE = 15,
};

/*
 * Finds the cycles of exit ports, whatever their VLs. `turns` has, for each port at which packets
 * come in, the exits to other switches that they go on to.
 */
struct cycles credit_cycles(const struct fabric *fabric, const struct port_set *turns);
/* False only if each link of the cycle is known to have one VL, which all SLs then share. */
bool cycle_may_have_lanes(const struct fabric *fabric, const GArray *cycle);

/*
 * Appends what must be read to judge the survey's cycles: to `turns` a struct turn for each
 * SL-to-VL map, and to `paths`, unless it is NULL, a struct path_ends for each SL. If more than
 * MOST_PATH_QUERIES paths run along the cycles, these are a sample.
 */
void credit_list_questions(const struct fabric *fabric, const struct route_survey *survey,
			   GArray *turns, GArray *paths);

/* What the answers show. */
struct lane_survey {
	uint64_t paths; /* that run along the survey's cycles */
	unsigned known_paths; /* whose SL and VLs were read */
	unsigned levels; /* a bit for each of their SLs */
	struct cycles cycles; /* among those; a vertex is an exit port * LANE_COUNT + its VL */
};

/* Free the result with cycles_clear() on its `cycles`. */
struct lane_survey credit_survey_lanes(const struct fabric *fabric,
				       const struct route_survey *survey);
