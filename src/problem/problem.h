#pragma once

/*
 * What is open, and since when. A problem is one check at one place. It opens when a run finds it,
 * and closes when a run has examined the place and does not.
 */

#include "check/coverage.h"

/* That a person knows of a problem, and how bad it was then. */
struct acknowledgement {
	const char *note; /* who said so and why, or why that has lapsed; interned, or NULL */
	bool holds;
	int64_t until_us; /* or 0 */
	enum severity severity;
	double extent;
};

struct problem {
	int64_t row, subnet; /* in the history; 0 until it is stored */
	/* As the last run that saw it had it, before folding, and with just this place. */
	struct finding *finding;
	struct provenance provenance;
	int64_t first_us, last_us;
	int64_t closed_us; /* of one that was loaded closed */
	struct acknowledgement ack;
	const char *retirement; /* who closed it and why, if a person did; interned */
	/* Where that run's report had it. */
	uint32_t report_id; /* of the finding that it was, was folded into, or was a symptom of */
	bool was_folded, was_symptom;

	/* What the run at hand did. */
	bool is_seen, is_closed;
	bool is_new, is_worse;
	bool is_carried; /* it did not see it, and reports it all the same */
	bool has_changed; /* though it was not seen, so its row is out of date */
};

static inline bool problem_is_reported(const struct problem *problem)
{
	return problem->is_seen || problem->is_carried;
}

/* A list that owns its problems. */
GPtrArray *problems_new(void);
/* Takes the finding. */
struct problem *problem_add(GPtrArray *problems, struct finding *finding);

#define for_each_problem(problems, each) for_each_item(struct problem, problems, each)

/* Copies those that are open, for a next run that may not be able to read the history. */
GPtrArray *problems_copy_open(const GPtrArray *problems);

/*
 * Opens, continues and closes the run's problems, which start as those that were open before it.
 * Its findings must be screened, and not yet grouped. They take their problems' states, and are
 * joined by the open alarms that the run has not seen.
 */
void problems_update(struct run *run);
/*
 * Dates grouped findings by their problems, and lets each folded one keep the id that it had.
 * `now_us` is the time of those that have none, or 0 to give out only the ids.
 */
void problems_date(const GPtrArray *problems, const GPtrArray *findings, int64_t now_us);
/* After that, for findings of the whole fabric: notes in each problem where the report has it. */
void problems_note_report(const GPtrArray *problems, const GPtrArray *findings);
/* All steps for one finding, with its id, that came after the rest. */
void problems_note_late_finding(struct run *run, const struct finding *finding);

/* Closes the events on these links (by port), which somebody has repaired. */
void problems_close_repaired(const GPtrArray *problems, const struct fabric *fabric,
			     const bool *ports, const char *retirement);
