#pragma once

/* A probe of a fabric's links, along the routes in its forwarding tables. */

#include "probe/links/survey.h"

/*
 * Returns the hosts that a probe of these links would use, by their names in the snapshot, as an
 * array of struct target. The caller frees it.
 */
GArray *choose_hosts(const struct probe_request *request, const struct link_request *links,
		     struct fabric *fabric);

struct link_probe;

/*
 * Starts the agents, unless it is a dry run, and plans the rounds. Returns NULL on failure. The
 * requests and the snapshot must outlive the result.
 */
struct link_probe *link_probe_start(const struct probe_request *request,
				    const struct link_request *links, struct fabric *fabric,
				    GError **error);
/* Whether any two of its hosts have a route to test. */
bool link_probe_has_flows(const struct link_probe *probe);
/* Says how long link_probe_run() will take. */
void link_probe_announce(const struct link_probe *probe);
/* Tests the links, and finds what is to blame. */
void link_probe_run(struct link_probe *probe);
/* Keeps the links as busy as it can until about this monotonic time, and keeps no figures. */
void link_probe_burn(struct link_probe *probe, int64_t until_us, const char *activity);
/*
 * Stops the agents and frees the probe. The measurements and findings go to `result`, or are freed
 * if that is NULL.
 */
void link_probe_finish(struct link_probe *probe, struct probe_result *result);
