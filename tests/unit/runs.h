#pragma once

/* Judges hand-built snapshots one after another, with a history in a temporary folder. */

#include "problem/problem.h"
#include "run/verdict.h"
#include "snapshots.h"

struct site {
	struct settings settings;
	int64_t time_us; /* of the last run; it starts a year ago */
};

void site_init(struct site *site);
/* Removes the folder. */
void site_clear(struct site *site);
typedef struct site Site;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Site, site_clear)

/* A run that takes the snapshot, a minute after the last, and is not judged yet. */
struct run *site_begin(struct site *site, enum run_kind kind, struct fabric *fabric);
/* Judges and saves it, and returns it. */
struct run *site_judge(struct site *site, struct run *run);
/* Both, for a scan. */
struct run *site_scan(struct site *site, struct fabric *fabric);

/* Makes the link run at 1x while its ends enable 4x. */
void snapshot_narrow(struct fabric *fabric, const char *port);
/* How many of the run's problems are open and of this check. */
unsigned count_open(const struct run *run, enum check_id check);
