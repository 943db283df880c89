#include "probe/launch/startup.h"

#include "base/host_list.h"
#include "base/label.h"
#include "probe/launch/pool_state.h"

enum {
	/* With its default MaxStartups, a jump host refuses some logins once ten are under way. */
	STARTING_AT_ONCE = 8,
	/*
	 * A launcher gives up its turn after this share of the time limit. By then it is through
	 * any jump host and is waiting for a dead host, which must not hold up the others.
	 */
	TURNS_PER_TIME_LIMIT = 4,
	/* What a Prolog may take, in time limits: ten minutes by default. */
	PROLOG_TIME_LIMITS = 30,
};

static int64_t patience_us(const struct agent_pool *pool)
{
	return (int64_t)(pool->options->patience_s * G_USEC_PER_SEC);
}

static unsigned count_starting(const struct agent_pool *pool, unsigned child)
{
	const GPtrArray *hosts = launch_at(pool, child)->hosts;
	unsigned count = 0;

	for (guint i = 0; i < hosts->len; i++)
		count += is_starting(agent_pool_find(pool, hosts->pdata[i]));
	return count;
}

static bool holds_turn(const struct agent_pool *pool, unsigned child, int64_t now_us)
{
	int64_t age_us = now_us - launch_at(pool, child)->started_us;

	return age_us < patience_us(pool) / TURNS_PER_TIME_LIMIT && count_starting(pool, child);
}

static void start_next_launchers(struct agent_pool *pool)
{
	int64_t now_us = g_get_monotonic_time();
	unsigned starting = 0;

	for (unsigned child = 0; child < pool->started; child++)
		starting += holds_turn(pool, child, now_us);
	for (; starting < STARTING_AT_ONCE && pool->started < pool->launches->len; starting++)
		pool_start_launcher(pool, pool->started++);
}

/*
 * Slurm runs the site's Prolog on a node before the job's first task there, and srun does not say
 * so. One greeting does not show that the Prolog is over, since the node that runs the batch script
 * has been through it already. Greetings from most nodes do.
 */
static bool may_be_in_prolog(const struct agent_pool *pool)
{
	unsigned greeted = 0, silent = 0;

	for (const struct agent *agent = pool->agents; agent < pool->agents + pool->agent_count;
	     agent++) {
		if (!launch_at(pool, agent->child)->is_step)
			continue;
		greeted += agent->report != NULL;
		silent += !agent->report && !agent->loss_reason;
	}
	return silent && silent >= greeted;
}

/* Counted from the step's own start. */
static int64_t step_limit_us(const struct agent_pool *pool)
{
	return may_be_in_prolog(pool) ? PROLOG_TIME_LIMITS * patience_us(pool)
				      : pool->slowest_step_us + patience_us(pool);
}

static void time_out_launcher(struct agent_pool *pool, unsigned child, int64_t limit_us)
{
	const GPtrArray *hosts = launch_at(pool, child)->hosts;
	g_autofree char *what = g_strdup_printf("the agent did not start within %s",
						duration_label(limit_us / 1e6).text);
	bool has_agents_left = false;

	for (guint i = 0; i < hosts->len; i++) {
		struct agent *agent = agent_pool_find(pool, hosts->pdata[i]);

		if (is_starting(agent))
			pool_mark_lost_with_error(pool, agent, what);
		has_agents_left |= !agent->loss_reason;
	}
	if (!has_agents_left)
		child_terminate(&pool->children[child]);
}

static void time_out_late_agents(struct agent_pool *pool, int64_t now_us)
{
	int64_t limit_of_steps_us = step_limit_us(pool);

	for (unsigned i = 0; i < pool->agent_count; i++) {
		unsigned child = pool->agents[i].child;
		const struct launch *launch = launch_at(pool, child);
		int64_t limit_us = launch->is_step ? limit_of_steps_us : patience_us(pool);

		if (child < pool->started && is_starting(&pool->agents[i]) &&
		    now_us - launch->started_us >= limit_us)
			time_out_launcher(pool, child, limit_us);
	}
}

void startup_advance(struct agent_pool *pool)
{
	start_next_launchers(pool);

	/* The clock is read first, so that a controller that was stopped blames nobody. */
	int64_t now_us = g_get_monotonic_time();

	agent_pool_exchange(pool, NULL, NULL);
	time_out_late_agents(pool, now_us);
}

char *startup_progress(const struct agent_pool *pool)
{
	g_autoptr(GPtrArray) awaited = g_ptr_array_new();
	unsigned to_go = 0;

	for (const struct agent *agent = pool->agents; agent < pool->agents + pool->agent_count;
	     agent++) {
		to_go += is_starting(agent);
		if (is_starting(agent) && agent->child < pool->started)
			g_ptr_array_add(awaited, (char *)agent->host);
	}
	if (!to_go)
		return NULL;
	if (may_be_in_prolog(pool))
		return g_strdup_printf(
			"starting agents: %u to go, waiting up to %s for Slurm and its Prolog",
			to_go, duration_label(step_limit_us(pool) / 1e6).text);

	g_autofree char *names = host_list_brief(awaited);

	return g_strdup_printf("starting agents: %u to go%s%s", to_go,
			       *names ? ", waiting for " : "", names);
}
