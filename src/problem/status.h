#pragma once

/* What is open now, as the history has it, without a look at the fabric. */

#include "problem/problem.h"

/* The newest run of one kind in one subnet. */
struct last_look {
	int64_t scan, subnet, time_us;
	bool is_probe;
	const char *source; /* interned */
};

struct status {
	int64_t now_us, since_us; /* the second is 0 unless it was asked for */
	char *scope; /* as a host list, or NULL */
	GPtrArray *problems, *closed; /* of struct problem; the second since that time */
	GPtrArray *findings; /* the open problems that matter, grouped as a scan would */
	GArray *looks; /* of struct last_look, the newest first */
	GArray *service_notes;
};

/* Takes the problems. */
struct status *status_new(GPtrArray *problems, int64_t now_us);
void status_free(struct status *status);
typedef struct status Status;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Status, status_free)

/* Leaves out what cannot hurt these hosts. Without routes, a fault between switches may. */
void status_narrow(struct status *status, const GPtrArray *hosts);
/* Makes the findings, with a warning if the last scan is older than `stale_s` and that is not 0. */
void status_group(struct status *status, double stale_s);
/* NULL if there has been none. */
const struct last_look *status_last_look(const struct status *status, bool of_probes);
