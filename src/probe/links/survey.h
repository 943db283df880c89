#pragma once

/* Tests the links between a prober's endpoints along their routes, and finds what is to blame. */

#include "probe/links/coverage.h"

struct link_request {
	const bool *links; /* by port, true at both ends; NULL for every link */
	/*
	 * Reads the counters of the ports for which `selected` is true into the snapshot; or NULL.
	 */
	bool (*read_counters)(void *context, const bool *selected);
	void *context;
};

struct link_survey {
	const struct link_request *request;
	struct route_finder *finder;
	struct link_tester *tester;
	bool *wanted; /* by channel */
	GPtrArray *plan, *adaptive_plan;
};

/* Plans the rounds. The prober and the request must outlive the result. */
struct link_survey *link_survey_new(struct prober *prober, const struct link_request *request,
				    struct traffic traffic);
void link_survey_free(struct link_survey *survey);
typedef struct link_survey LinkSurvey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkSurvey, link_survey_free)

/* Returns how many rounds are planned. */
unsigned link_survey_rounds(const struct link_survey *survey);
/* Runs them, and reports links and switches. Slow hosts are only noted in their endpoints' misses.
 */
void link_survey_run(struct link_survey *survey);
