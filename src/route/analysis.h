#pragma once

/* What is worked out from a snapshot once, for both the checks and the reports. */

#include "route/scope.h"
#include "route/shape.h"
#include "route/survey.h"

struct analysis {
	struct shape *shape;
	struct route_survey *routes; /* NULL if the snapshot has no tables */
	struct job_scope *scope; /* NULL for the whole fabric */
	unsigned service_level; /* that traffic is assumed to use */
};

/*
 * Analyses the part of the fabric that these hosts use, or all of it if `host_names` is empty. Free
 * the result with analysis_free().
 */
struct analysis *analysis_new(const struct fabric *fabric, const GPtrArray *host_names,
			      unsigned service_level);
void analysis_free(struct analysis *analysis);
typedef struct analysis Analysis;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)
