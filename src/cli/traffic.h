#pragma once

/* Traffic over a fabric's links, for `probe`, `scan --probe` and `soak --load`. */

#include "cli/wire.h"
#include "probe/links/links.h"

/* A probe's request, as the options describe it. It must stay where it is. */
struct traffic_run {
	struct probe_options settings;
	struct probe_request request;
	struct link_request links;
	GArray *targets; /* named by the user or granted by Slurm; perhaps none */
	struct wire *wire;
	struct fabric *fabric;
	struct link_probe *probe;
	bool awaits_consent; /* so it is only a plan */
};

/* `seconds` is of each test, or 0 for the default. */
bool traffic_run_init(struct traffic_run *run, const struct options *options, double seconds,
		      GError **error);
void traffic_run_clear(struct traffic_run *run);
typedef struct traffic_run TrafficRun;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TrafficRun, traffic_run_clear)

/*
 * Starts a probe of these links (by port; NULL for all). Without hosts or --yes it is a dry run on
 * hosts of its own choice. `wire` reads the counters, and may be NULL.
 */
bool traffic_run_start(struct traffic_run *run, const struct options *options, struct wire *wire,
		       struct fabric *fabric, const bool *links, GError **error);
void traffic_run_finish(struct traffic_run *run, struct probe_result *result);

#define CONSENT_NEEDED                                                                           \
	"no traffic was sent, as it would disturb jobs: name the hosts that may get it, or add " \
	"--yes"

/*
 * Marks both ends of the cables that these triaged findings blame. Returns whether there are any.
 */
bool mark_blamed_links(const GPtrArray *findings, const struct fabric *fabric, bool *links);
