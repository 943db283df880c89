#pragma once

/*
 * What is open, and since when. A problem is one check at one place. It opens when a run finds it,
 * and closes when a run has examined the place and does not.
 */

#include "check/coverage.h"

struct problem {
	int64_t row; /* in the history; 0 until it is stored */
	/* As the last run that saw it had it, before folding, and with just this place. */
	struct finding *finding;
	struct provenance provenance;
	int64_t first_us, last_us;
	/* Where that run's report had it. */
	uint32_t report_id; /* of the finding that it was, was folded into, or was a symptom of */
	bool was_folded, was_symptom;

	/* What the run at hand did. */
	bool is_seen, is_closed;
	bool is_new, is_worse;
};

/* A list that owns its problems. */
GPtrArray *problems_new(void);
/* Takes the finding. */
struct problem *problem_add(GPtrArray *problems, struct finding *finding);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_each_problem(problems, each)                                                        \
	for (struct problem **each##_at = (struct problem **)(problems)->pdata, *each;          \
	     each##_at && each##_at < (struct problem **)(problems)->pdata + (problems)->len && \
	     (each = *each##_at);                                                               \
	     each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Copies those that are open, for a next run that may not be able to read the history. */
GPtrArray *problems_copy_open(const GPtrArray *problems);

/*
 * Opens, continues and closes the run's problems, which start as those that were open before it.
 * Its findings must be screened, and not yet grouped.
 */
void problems_update(struct run *run);
/*
 * After grouping: dates the findings by their problems, lets each folded one keep the id that it
 * had, and notes in each problem where the report has it.
 */
void problems_note_report(struct run *run);

/* Both steps for one finding, with its id, that came after the rest. */
void problems_note_late_finding(struct run *run, const struct finding *finding);
