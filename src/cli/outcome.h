#pragma once

/* What becomes of a snapshot: it is judged, saved and printed. */

#include "check/check.h"
#include "cli/options.h"
#include "report/report.h"

/* The triaged findings of these checks. */
GPtrArray *judge(check_family *family, const struct check_input *input);

/* Those of every check, with the plan if the options have one. */
GPtrArray *judge_everything(const struct options *options, struct fabric *fabric,
			    const struct trend *trend, bool is_soak);

char *history_path(const struct options *options);
/*
 * The trend from the last stored scan up to this one, in which it also notes the links that were
 * lost. NULL if there is none to be had.
 */
struct trend *trend_from_history(const struct options *options, struct fabric *fabric);
/*
 * Judges and saves a scan on the way to something else. As it becomes the baseline, what rose up
 * to it is told on standard error.
 */
bool record(const struct options *options, const char *kind, struct fabric *fabric, GError **error);

/*
 * The end of a scan or soak: runs every check, saves unless `kind` is NULL, prints the verdict and
 * returns it. A failure to save becomes a finding.
 */
int conclude(const struct options *options, const char *kind, struct fabric *fabric,
	     const struct trend *trend, bool is_soak, const struct soak_result *soak);
