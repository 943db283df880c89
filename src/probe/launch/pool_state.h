#pragma once

/* The inside of the pool, for agent_pool.c and startup.c. */

#include "base/child.h"
#include "probe/launch/agent_pool.h"

struct agent_pool {
	const struct launch_options *options;
	GArray *launches;
	unsigned started; /* how many of the launches; the rest wait their turn */
	struct child *children; /* one for each launch */
	struct pollfd *watched;
	struct agent *agents;
	unsigned agent_count;
	GHashTable *by_host;
	GHashTable *by_short_name; /* agents greet by names of their own */
	int64_t keep_alive_us;
	int64_t slowest_step_us; /* the longest that an agent has taken to greet through srun */
};

static inline struct launch *launch_at(const struct agent_pool *pool, unsigned child)
{
	return &g_array_index(pool->launches, struct launch, child);
}

/* Whether it has neither greeted nor been lost. */
static inline bool is_starting(const struct agent *agent)
{
	return !agent->name && !agent->loss_reason;
}

void pool_start_launcher(struct agent_pool *pool, unsigned child);
/* Marks an agent as lost, for the reason `what` and whatever its launcher said about it. */
void pool_mark_lost_with_error(struct agent_pool *pool, struct agent *agent, const char *what);
