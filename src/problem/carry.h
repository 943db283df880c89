#pragma once

/* A verdict covers what is open, whether or not its own run saw it. */

#include "problem/index.h"

/*
 * Adds a finding for each open alarm that concerns the run and that it has not seen, and counts
 * what it found fixed. `looks` are those at the first `earlier` problems, which were open before.
 */
void problems_carry(struct run *run, const struct problem_index *index, const enum look *looks,
		    guint earlier);

/*
 * Appends problems as findings. The places of one finding, such as two cables that are swapped,
 * are one again.
 */
void problems_to_findings(const GPtrArray *problems, GPtrArray *findings);
