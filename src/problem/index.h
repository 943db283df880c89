#pragma once

/* Finds the problem of a check at a place. */

#include "problem/problem.h"

struct problem_index;

/* Of those that are not closed. */
struct problem_index *problem_index_new(const GPtrArray *problems);
void problem_index_free(struct problem_index *index);
typedef struct problem_index ProblemIndex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProblemIndex, problem_index_free)

void problem_index_add(struct problem_index *index, struct problem *problem);
/*
 * The problem of this finding's check that shares an end with the place, or NULL. So a cable keeps
 * its problem when the device at one end is silent or replaced. `place.near` is NULL for a finding
 * without ends, which goes by its subject.
 */
struct problem *problem_index_find(const struct problem_index *index, const struct finding *finding,
				   struct place place);
/* Appends the problems of all of a finding's places. */
void problem_index_find_all(const struct problem_index *index, const struct finding *finding,
			    GPtrArray *found);
