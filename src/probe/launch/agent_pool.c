#include "probe/launch/agent_pool.h"

#include "base/error.h"
#include "base/host_list.h"
#include "fabric/names.h"
#include "probe/launch/pool_state.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum {
	POLL_MS = 100,
	KEEP_ALIVE_US = AGENT_PATIENCE_S / 10 * G_USEC_PER_SEC,
	MAX_AGENT_NAME = 255,
	SPARE_FILES = 32,
};

static void add_agent(struct agent_pool *pool, unsigned child, char *host)
{
	struct agent *agent = &pool->agents[pool->agent_count++];

	*agent = (struct agent){
		.host = host, .end = NONE, .pending = g_string_new(NULL), .child = child
	};
	g_hash_table_insert(pool->by_host, host, agent);
	g_hash_table_insert(pool->by_short_name, host_key(host), agent);
}

static bool allow_files_for(unsigned launchers, GError **error)
{
	struct rlimit limit = { 0 };
	unsigned needed = CHILD_FILES * launchers + SPARE_FILES;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = MAX(limit.rlim_cur, needed);
	return !setrlimit(RLIMIT_NOFILE, &limit) ||
	       fail(error,
		    "%u launchers need %u open files: raise 'ulimit -Hn', or run in a Slurm job",
		    launchers, needed);
}

struct agent_pool *agent_pool_start(const struct launch_options *options, const GPtrArray *hosts,
				    GError **error)
{
	g_autoptr(GArray) launches = launches_for(options, hosts);

	if (!allow_files_for(launches->len, error))
		return NULL;

	struct agent_pool *pool = g_new0(struct agent_pool, 1);

	signal(SIGPIPE, SIG_IGN);
	pool->options = options;
	pool->launches = g_steal_pointer(&launches);
	pool->children = g_new0(struct child, pool->launches->len);
	pool->watched = g_new0(struct pollfd, CHILD_PIPES * pool->launches->len);
	pool->agents = g_new0(struct agent, hosts->len);
	pool->by_host = g_hash_table_new(g_str_hash, g_str_equal);
	pool->by_short_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	pool->keep_alive_us = g_get_monotonic_time() + KEEP_ALIVE_US;
	for (unsigned child = 0; child < pool->launches->len; child++) {
		const struct launch *launch = launch_at(pool, child);

		for (guint i = 0; i < launch->hosts->len; i++)
			add_agent(pool, child, launch->hosts->pdata[i]);
	}
	return pool;
}

void pool_start_launcher(struct agent_pool *pool, unsigned child)
{
	struct launch *launch = launch_at(pool, child);

	child_start(&pool->children[child], launch->argv, launch->environment);
	launch->started_us = g_get_monotonic_time();
}

void agent_pool_stop(struct agent_pool *pool)
{
	children_stop(pool->children, pool->started);
	for (struct agent *agent = pool->agents; agent < pool->agents + pool->agent_count;
	     agent++) {
		g_clear_pointer(&agent->report, host_facts_free);
		g_free(agent->loss_reason);
		g_free(agent->name);
		g_string_free(agent->pending, true);
	}
	g_array_unref(pool->launches);
	g_free(pool->children);
	g_free(pool->watched);
	g_free(pool->agents);
	g_hash_table_unref(pool->by_host);
	g_hash_table_unref(pool->by_short_name);
	g_free(pool);
}

unsigned agent_pool_size(const struct agent_pool *pool)
{
	return pool->agent_count;
}

struct agent *agent_pool_at(const struct agent_pool *pool, unsigned index)
{
	return &pool->agents[index];
}

struct agent *agent_pool_find(const struct agent_pool *pool, const char *host)
{
	return g_hash_table_lookup(pool->by_host, host);
}

void agent_mark_lost(struct agent *agent, const char *action, const char *format, ...)
{
	va_list args;

	if (agent->loss_reason)
		return;
	va_start(args, format);
	agent->loss_reason = g_strdup_vprintf(format, args);
	va_end(args);
	agent->action = action;
}

/* srun gives each node's exit code, and says on a line of its own why the program cannot run. */
static void prefer_error_about_path(const struct agent_pool *pool, const struct child *child,
				    char **error_line)
{
	g_autofree char *path = launch_agent_path(pool->options);
	g_autofree char *heading = g_strconcat(path, ":", NULL);
	g_autofree char *line = strstr(*error_line, "Exited with exit code")
					? child_error_line(child, heading)
					: g_strdup(*error_line);
	const char *reason = line ? strstr(line, heading) : NULL;

	if (reason) {
		g_free(*error_line);
		*error_line = g_strdup(reason);
	}
}

void pool_mark_lost_with_error(struct agent_pool *pool, struct agent *agent, const char *what)
{
	const struct child *child = &pool->children[agent->child];
	const struct launch *launch = launch_at(pool, agent->child);
	g_autofree char *error_line =
		child_error_line(child, launch->hosts->len > 1 ? agent->host : NULL);

	if (!error_line && child_has_ended(child))
		error_line = child_error_line(child, NULL);
	if (error_line && !agent->name)
		prefer_error_about_path(pool, child, &error_line);
	agent_mark_lost(agent,
			agent->name ? "see whether the host is up, and read its kernel log"
				    : launch->action,
			"%s%s%s", what, error_line ? ": " : "", error_line ?: "");
}

/*
 * If a step has lost some of its agents, gives it a new command line for the others, which must
 * greet again. Returns whether it did.
 */
static bool drop_lost_from_step(struct agent_pool *pool, unsigned child)
{
	struct launch *launch = launch_at(pool, child), old = *launch;
	g_autoptr(GPtrArray) left = g_ptr_array_new();

	for (guint i = 0; launch->is_step && i < launch->hosts->len; i++)
		if (!agent_pool_find(pool, launch->hosts->pdata[i])->loss_reason)
			g_ptr_array_add(left, launch->hosts->pdata[i]);
	if (!left->len || left->len == launch->hosts->len)
		return false;

	g_autoptr(GArray) fresh = launches_for(pool->options, left);

	*launch = g_array_index(fresh, struct launch, 0);
	g_array_index(fresh, struct launch, 0) = old;
	for (guint i = 0; i < left->len; i++) {
		struct agent *agent = agent_pool_find(pool, left->pdata[i]);

		g_clear_pointer(&agent->name, g_free);
		g_string_truncate(agent->pending, 0);
	}
	return true;
}

/* They are stopped together, since each may take seconds to end. */
static void restart_launchers(struct agent_pool *pool, const unsigned *children, unsigned count)
{
	g_autofree struct child *old = g_new(struct child, count);

	for (unsigned i = 0; i < count; i++)
		old[i] = pool->children[children[i]];
	children_stop(old, count);
	for (unsigned i = 0; i < count; i++)
		pool_start_launcher(pool, children[i]);
}

void agent_pool_remove_lost(struct agent_pool *pool)
{
	g_autofree unsigned *changed = g_new(unsigned, pool->started);
	unsigned count = 0;

	for (unsigned child = 0; child < pool->started; child++)
		if (drop_lost_from_step(pool, child))
			changed[count++] = child;
	if (count)
		restart_launchers(pool, changed, count);
}

/* A launcher that gave up at the start gets another try without the hosts that it complained of. */
static void handle_launcher_exit(struct agent_pool *pool, unsigned child)
{
	const GPtrArray *hosts = launch_at(pool, child)->hosts;
	bool any_refused = false;

	for (guint i = 0; i < hosts->len; i++) {
		struct agent *agent = agent_pool_find(pool, hosts->pdata[i]);
		g_autofree char *error_line =
			is_starting(agent) ? child_error_line(&pool->children[child], agent->host)
					   : NULL;

		any_refused |= error_line != NULL;
		if (error_line)
			pool_mark_lost_with_error(pool, agent, "the agent did not start");
	}
	if (any_refused && drop_lost_from_step(pool, child)) {
		restart_launchers(pool, &child, 1);
		return;
	}
	for (guint i = 0; i < hosts->len; i++) {
		struct agent *agent = agent_pool_find(pool, hosts->pdata[i]);

		if (!agent->loss_reason)
			pool_mark_lost_with_error(pool, agent,
						  agent->name ? "the agent ended in mid-run"
							      : "the agent did not start");
	}
}

void agent_pool_send(struct agent_pool *pool, struct agent *agent, json_object *message)
{
	message_append(pool->children[agent->child].outbox, agent->name, message);
}

static struct agent *sender_of(const struct agent_pool *pool, unsigned child, const char *name)
{
	const GPtrArray *hosts = launch_at(pool, child)->hosts;
	struct agent *agent = agent_pool_find(pool, hosts->len == 1 ? hosts->pdata[0] : name);

	if (!agent) {
		g_autofree char *key = host_key(name);

		agent = g_hash_table_lookup(pool->by_short_name, key);
	}
	return agent && agent->child == child && !agent->loss_reason ? agent : NULL;
}

static void take_greeting(struct agent_pool *pool, struct agent *agent, const char *name,
			  json_object *hello)
{
	const struct launch *launch = launch_at(pool, agent->child);
	const char *version = get_text(hello, "version");
	g_autofree char *shown = printable_text(version, sizeof(struct label));

	if (agent->name)
		return;
	if (strcmp(version, IBVET_VERSION) != 0 ||
	    get_number(hello, "protocol", UINT_MAX) != PROTOCOL_VERSION) {
		agent_mark_lost(
			agent, "install the same version on every host, or give --agent-path",
			"the agent is another version of ibvet, %s, and this is " IBVET_VERSION,
			shown);
		return;
	}
	agent->name = g_strndup(name, MAX_AGENT_NAME);
	if (launch->is_step)
		pool->slowest_step_us =
			MAX(pool->slowest_step_us, g_get_monotonic_time() - launch->started_us);
	if (!agent->report)
		agent->report = host_from_json(get_child(hello, "host", json_type_object));
}

static void take_line(struct agent_pool *pool, unsigned child, char *line, message_handler *handle,
		      void *context)
{
	struct frame frame;
	struct agent *agent =
		frame_parse(line, &frame) ? sender_of(pool, child, frame.agent) : NULL;
	g_autoptr(json_object) message = agent ? frame_assemble(agent->pending, &frame) : NULL;

	if (!message)
		return;
	if (g_str_equal(get_text(message, "op"), "hello"))
		take_greeting(pool, agent, frame.agent, message);
	else if (agent->name && handle)
		handle(context, agent, message);
}

static void take_lines(struct agent_pool *pool, unsigned child, message_handler *handle,
		       void *context)
{
	GString *inbox = pool->children[child].inbox;
	char *line = inbox->str;

	for (char *end; (end = memchr(line, '\n', inbox->str + inbox->len - line));
	     line = end + 1) {
		*end = '\0';
		take_line(pool, child, line, handle, context);
	}
	g_string_erase(inbox, 0, line - inbox->str);
	if (inbox->len > MAX_PROTOCOL_MESSAGE)
		g_string_truncate(inbox, 0);
}

void agent_pool_exchange(struct agent_pool *pool, message_handler *handle, void *context)
{
	unsigned count = pool->started;
	bool keeps_alive = g_get_monotonic_time() >= pool->keep_alive_us;

	if (keeps_alive)
		pool->keep_alive_us = g_get_monotonic_time() + KEEP_ALIVE_US;
	for (unsigned child = 0; child < count; child++) {
		if (keeps_alive)
			g_string_append_c(pool->children[child].outbox, '\n');
		child_watch(&pool->children[child], &pool->watched[CHILD_PIPES * child]);
	}
	poll(pool->watched, CHILD_PIPES * count, POLL_MS);
	for (unsigned child = 0; child < count; child++) {
		child_exchange(&pool->children[child], &pool->watched[CHILD_PIPES * child]);
		take_lines(pool, child, handle, context);
		if (child_has_ended(&pool->children[child]))
			handle_launcher_exit(pool, child);
	}
}
