#pragma once

/* A probe under way. Private to this folder. */

#include "probe/launch/agent_pool.h"
#include "probe/probe.h"

/* An endpoint's agent, and whether the endpoint has failed. */
struct endpoint_state {
	struct agent *agent; /* NULL in a dry run */
	bool has_failed;
};

struct prober {
	const struct probe_request *request;
	const struct probe_options *options;
	const struct probe_rules *rules;
	struct fabric *fabric;
	struct probing *probing;
	GPtrArray *findings;
	struct agent_pool *pool;
	GArray *endpoint_states; /* by endpoint */
	GHashTable *broken_pairs;
	unsigned last_id, retests;
	/* For the progress: */
	const char *activity;
	unsigned planned_rounds, finished_rounds;
	int64_t started_us, round_us; /* of the planned rounds, and the mean length of one */
};

void prober_init(struct prober *prober, const struct probe_request *request, struct fabric *fabric);
/*
 * Starts the agents and waits until each has greeted or is lost. The names must outlive the prober.
 */
bool prober_launch(struct prober *prober, const GPtrArray *hosts, GError **error);
/* Calls agent_pool_remove_lost() and waits for the restarted agents. Call it between rounds. */
void prober_remove_lost_agents(struct prober *prober);
/*
 * Reports the agents that were lost, stops the others, and frees the prober's state. The
 * measurements and findings go to `result`, or are freed if that is NULL.
 */
void prober_finish(struct prober *prober, struct probe_result *result);

/*
 * Returns the targets' host names without repeats. The caller frees the array, but not the names.
 */
GPtrArray *hosts_of(const GArray *targets);
/* Appends an endpoint, with copies of its strings. `agent` is NULL in a dry run. */
void prober_add_endpoint(struct prober *prober, struct endpoint endpoint, struct agent *agent);

/* Starts a new phase in the progress line. `rounds` is its length, or 0 if that is unknown. */
void prober_begin(struct prober *prober, const char *activity, unsigned rounds);
/* Updates the progress line. Returns false once the user has interrupted. */
bool prober_show_progress(struct prober *prober);
/*
 * Uses up one of the retests that the rules allow. Returns false if none is left, or the user has
 * interrupted.
 */
bool prober_may_retest(struct prober *prober);

/*
 * Returns the settings for one test: the user's options, with defaults filled in. A `bytes` of 0
 * gives that test's default size.
 */
struct traffic prober_traffic(const struct prober *prober, enum traffic_test test, uint32_t bytes);

static inline struct endpoint_state *endpoint_state_at(const struct prober *prober,
						       uint32_t endpoint)
{
	return &g_array_index(prober->endpoint_states, struct endpoint_state, endpoint);
}

/* Whether an endpoint can still take part: it has not failed, and its agent is not lost. */
static inline bool is_testable(const struct prober *prober, uint32_t endpoint)
{
	const struct endpoint_state *state = endpoint_state_at(prober, endpoint);

	return !state->has_failed && !(state->agent && state->agent->loss_reason);
}

static inline const char *endpoint_name(const struct prober *prober, uint32_t endpoint)
{
	return endpoint_at(prober->probing, endpoint)->name;
}

static inline void finding_add_endpoint(struct finding *finding, const struct prober *prober,
					uint32_t endpoint)
{
	finding_add_end(finding, endpoint_at(prober->probing, endpoint)->port);
}

/* Returns a hash table key for two endpoints, which is the same in either order. */
static inline void *pair_key(uint32_t a, uint32_t b)
{
	return GSIZE_TO_POINTER((gsize)MIN(a, b) << 32 | MAX(a, b));
}
