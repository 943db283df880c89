#pragma once

/* Counters over time: `soak` and `scan --interval`. */

#include "run/scan.h"

struct soak_request {
	double seconds;
	double sample_every_s; /* 0 for a period that suits the duration and the fabric's size */
	bool clears_first, under_load;
	scan_listener *listen; /* for the baseline */
};

/*
 * The run is judged and saved. Ctrl-C ends the wait early. If the load cannot be sent, this sets
 * `error` and returns the plan of it.
 */
struct run *run_soak(const struct settings *settings, struct soak_request request, GError **error);
/* The same for all subnets at once, without load. It returns what run_all_subnets() does. */
GPtrArray *run_soak_of_subnets(const struct settings *settings, struct soak_request request,
			       bool *is_partial, GError **error);
