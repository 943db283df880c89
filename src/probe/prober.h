#pragma once

/* A probe under way. Private to this folder. */

#include "probe/launch/agent_pool.h"
#include "probe/probe.h"

/* What the prober knows of an endpoint. */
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
/* Starts the agents and waits for their greetings. The names must outlive the prober. */
bool prober_launch(struct prober *prober, const GPtrArray *hosts, GError **error);
/* The same for agent_pool_remove_lost(), between rounds. */
void prober_remove_lost_agents(struct prober *prober);
/*
 * Reports the agents that were lost and stops the others. Frees the rest unless `result` takes it.
 */
void prober_finish(struct prober *prober, struct probe_result *result);

/* Each host once. The names are borrowed. */
GPtrArray *hosts_of(const GArray *targets);
/* Copies the texts. */
void prober_add_endpoint(struct prober *prober, struct endpoint endpoint, struct agent *agent);

/* Starts to count `rounds`, or a phase of unknown length if that is 0. */
void prober_begin(struct prober *prober, const char *activity, unsigned rounds);
/* Shows the progress. False once the user has interrupted. */
bool prober_show_progress(struct prober *prober);
/* Whether the rules allow one more retest, which it then counts. */
bool prober_may_retest(struct prober *prober);

/* The options' traffic for one test. 0 `bytes` is that test's default. */
struct traffic prober_traffic(const struct prober *prober, enum traffic_test test, uint32_t bytes);

static inline struct endpoint_state *endpoint_state_at(const struct prober *prober,
						       uint32_t endpoint)
{
	return &g_array_index(prober->endpoint_states, struct endpoint_state, endpoint);
}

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

/* The same for both orders. */
static inline void *pair_key(uint32_t a, uint32_t b)
{
	return GSIZE_TO_POINTER((gsize)MIN(a, b) << 32 | MAX(a, b));
}
