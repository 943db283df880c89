#pragma once

/* The life of a run: it is made from a snapshot, judged and saved, or loaded again. */

#include "check/check.h"
#include "run/settings.h"

/* Takes the snapshot. The settings must outlive the run. */
struct run *run_new(enum run_kind kind, const struct settings *settings, struct fabric *fabric);
void run_free(struct run *run);
typedef struct run Run;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Takes the trend, which may be NULL. */
void run_set_trend(struct run *run, struct trend *trend);
/* Takes what a probe measured and found, whose ports are those of the run's snapshot. */
void run_add_probe(struct run *run, struct probe_result *result);

/* Where a run is saved. */
struct save_to {
	const char *folder; /* NULL to save nothing */
	const char *subfolder; /* for the report files, or NULL */
};

/*
 * Applies every check, updates the problems, triages, and saves the run with its report files. A
 * failure to save becomes a finding. Problems that the run already has stand in for the history's
 * if that cannot be read.
 */
void run_judge(struct run *run, struct save_to to);
/* Applies only these checks and triages, without the history. */
void run_judge_only(struct run *run, check_family *family);
/* What the checks that need no history would find, screened but not grouped. */
GPtrArray *run_preview(struct run *run);

/* Triages findings that belong to no snapshot, such as a host's own. */
void triage_alone(GPtrArray *findings, const struct rules *rules);

/*
 * A stored run, or the newest for NEWEST_SCAN, as it was reported. Writes its report files again.
 */
struct run *run_report_again(const struct settings *settings, int64_t scan, GError **error);
