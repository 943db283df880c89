#pragma once

#include "probe/marks.h"
#include "probe/round.h"

/*
 * Finds the cause of each failed flow of a round by retesting its two endpoints with other
 * partners, and adds findings. An endpoint or pair that is blamed is not tested again, so a cut
 * cable costs its timeout only a few times.
 */
void diagnose_failures(struct prober *prober, const struct traffic *traffic, const GArray *flows);

/* Runs one flow while no other runs. Returns the index of its measurement, or NONE if it failed. */
uint32_t retest_alone(struct prober *prober, const struct traffic *traffic, struct flow flow);

/* The same, but repeats the flow while noise could explain that it misses its mark. */
uint32_t retest_until_clear(struct pass_marks *marks, const struct traffic *traffic,
			    struct flow flow);
