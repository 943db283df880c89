#include "probe/launch/crew.h"

#include "base/child.h"
#include "base/error.h"
#include "base/host_list.h"
#include "fabric/names.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum {
	POLL_MS = 100,
	KEEP_ALIVE_US = AGENT_PATIENCE_S / 10 * G_USEC_PER_SEC,
	MAX_AGENT_NAME = 255,
	SPARE_FILES = 32,
};

struct crew {
	const struct launch_options *options;
	GArray *launches;
	struct child *children; /* one for each launch */
	struct pollfd *watched;
	struct agent *agents;
	unsigned agent_count;
	GHashTable *by_host;
	GHashTable *by_short_name; /* agents greet by names of their own */
	int64_t keep_alive_us;
};

static struct launch *launch_at(const struct crew *crew, unsigned child)
{
	return &g_array_index(crew->launches, struct launch, child);
}

static void enlist(struct crew *crew, unsigned child, char *host)
{
	struct agent *agent = &crew->agents[crew->agent_count++];

	*agent = (struct agent){
		.host = host, .end = NONE, .pending = g_string_new(NULL), .child = child
	};
	g_hash_table_insert(crew->by_host, host, agent);
	g_hash_table_insert(crew->by_short_name, host_key(host), agent);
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

struct crew *crew_start(const struct launch_options *options, const GPtrArray *hosts,
			GError **error)
{
	g_autoptr(GArray) launches = launches_for(options, hosts);

	if (!allow_files_for(launches->len, error))
		return NULL;

	struct crew *crew = g_new0(struct crew, 1);

	signal(SIGPIPE, SIG_IGN);
	crew->options = options;
	crew->launches = g_steal_pointer(&launches);
	crew->children = g_new0(struct child, crew->launches->len);
	crew->watched = g_new0(struct pollfd, CHILD_PIPES * crew->launches->len);
	crew->agents = g_new0(struct agent, hosts->len);
	crew->by_host = g_hash_table_new(g_str_hash, g_str_equal);
	crew->by_short_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	crew->keep_alive_us = g_get_monotonic_time() + KEEP_ALIVE_US;
	for (unsigned child = 0; child < crew->launches->len; child++) {
		const struct launch *launch = launch_at(crew, child);

		for (guint i = 0; i < launch->hosts->len; i++)
			enlist(crew, child, launch->hosts->pdata[i]);
		child_start(&crew->children[child], launch->argv, launch->environment);
	}
	return crew;
}

void crew_stop(struct crew *crew)
{
	children_stop(crew->children, crew->launches->len);
	for (struct agent *agent = crew->agents; agent < crew->agents + crew->agent_count;
	     agent++) {
		g_clear_pointer(&agent->report, host_free);
		g_free(agent->loss);
		g_free(agent->name);
		g_string_free(agent->pending, true);
	}
	g_array_unref(crew->launches);
	g_free(crew->children);
	g_free(crew->watched);
	g_free(crew->agents);
	g_hash_table_unref(crew->by_host);
	g_hash_table_unref(crew->by_short_name);
	g_free(crew);
}

unsigned crew_size(const struct crew *crew)
{
	return crew->agent_count;
}

struct agent *crew_member(const struct crew *crew, unsigned index)
{
	return &crew->agents[index];
}

struct agent *crew_agent(const struct crew *crew, const char *host)
{
	return g_hash_table_lookup(crew->by_host, host);
}

unsigned crew_awaited(const struct crew *crew)
{
	unsigned count = 0;

	for (unsigned i = 0; i < crew->agent_count; i++)
		count += !crew->agents[i].name && !crew->agents[i].loss;
	return count;
}

void agent_lose(struct agent *agent, const char *cure, const char *format, ...)
{
	va_list args;

	if (agent->loss)
		return;
	va_start(args, format);
	agent->loss = g_strdup_vprintf(format, args);
	va_end(args);
	agent->cure = cure;
}

/* srun gives each node's exit code, and says on a line of its own why the program cannot run. */
static void prefer_complaint_of_path(const struct crew *crew, const struct child *child,
				     char **complaint)
{
	g_autofree char *path = launch_agent_path(crew->options);
	g_autofree char *heading = g_strconcat(path, ":", NULL);
	g_autofree char *line = strstr(*complaint, "Exited with exit code")
					? child_error_line(child, heading)
					: g_strdup(*complaint);
	const char *reason = line ? strstr(line, heading) : NULL;

	if (reason) {
		g_free(*complaint);
		*complaint = g_strdup(reason);
	}
}

static void lose_with_complaint(struct crew *crew, struct agent *agent, const char *what)
{
	const struct child *child = &crew->children[agent->child];
	const struct launch *launch = launch_at(crew, agent->child);
	g_autofree char *complaint =
		child_error_line(child, launch->hosts->len > 1 ? agent->host : NULL);

	if (!complaint && child_has_ended(child))
		complaint = child_error_line(child, NULL);
	if (complaint && !agent->name)
		prefer_complaint_of_path(crew, child, &complaint);
	agent_lose(agent,
		   agent->name ? "see whether the host is up, and read its kernel log"
			       : launch->cure,
		   "%s%s%s", what, complaint ? ": " : "", complaint ?: "");
}

void crew_close_ranks(struct crew *crew, double waited_s)
{
	g_autofree char *what =
		g_strdup_printf("the agent did not start within %s", duration_label(waited_s).text);

	for (unsigned i = 0; i < crew->agent_count; i++)
		if (!crew->agents[i].name && !crew->agents[i].loss)
			lose_with_complaint(crew, &crew->agents[i], what);
}

/* Returns whether it did. */
static bool restart_without_lost(struct crew *crew, unsigned child)
{
	struct launch *launch = launch_at(crew, child), old = *launch;
	g_autoptr(GPtrArray) left = g_ptr_array_new();

	for (guint i = 0; launch->needs_all_agents && i < launch->hosts->len; i++)
		if (!crew_agent(crew, launch->hosts->pdata[i])->loss)
			g_ptr_array_add(left, launch->hosts->pdata[i]);
	if (!left->len || left->len == launch->hosts->len)
		return false;

	g_autoptr(GArray) fresh = launches_for(crew->options, left);

	*launch = g_array_index(fresh, struct launch, 0);
	g_array_index(fresh, struct launch, 0) = old;
	for (guint i = 0; i < left->len; i++) {
		struct agent *agent = crew_agent(crew, left->pdata[i]);

		g_clear_pointer(&agent->name, g_free);
		g_string_truncate(agent->pending, 0);
	}
	children_stop(&crew->children[child], 1);
	child_start(&crew->children[child], launch->argv, launch->environment);
	return true;
}

void crew_regroup(struct crew *crew)
{
	for (unsigned child = 0; child < crew->launches->len; child++)
		restart_without_lost(crew, child);
}

/* A launcher that gave up at the start gets another try without the hosts that it complained of. */
static void mourn(struct crew *crew, unsigned child)
{
	const GPtrArray *hosts = launch_at(crew, child)->hosts;
	bool any_refused = false;

	for (guint i = 0; i < hosts->len; i++) {
		struct agent *agent = crew_agent(crew, hosts->pdata[i]);
		g_autofree char *complaint =
			agent->name || agent->loss
				? NULL
				: child_error_line(&crew->children[child], agent->host);

		any_refused |= complaint != NULL;
		if (complaint)
			lose_with_complaint(crew, agent, "the agent did not start");
	}
	if (any_refused && restart_without_lost(crew, child))
		return;
	for (guint i = 0; i < hosts->len; i++) {
		struct agent *agent = crew_agent(crew, hosts->pdata[i]);

		if (!agent->loss)
			lose_with_complaint(crew, agent,
					    agent->name ? "the agent ended in mid-run"
							: "the agent did not start");
	}
}

void crew_send(struct crew *crew, struct agent *agent, json_object *message)
{
	message_append(crew->children[agent->child].outbox, agent->name, message);
}

static struct agent *sender_of(const struct crew *crew, unsigned child, const char *name)
{
	const GPtrArray *hosts = launch_at(crew, child)->hosts;
	struct agent *agent = crew_agent(crew, hosts->len == 1 ? hosts->pdata[0] : name);

	if (!agent) {
		g_autofree char *key = host_key(name);

		agent = g_hash_table_lookup(crew->by_short_name, key);
	}
	return agent && agent->child == child && !agent->loss ? agent : NULL;
}

static void take_greeting(struct agent *agent, const char *name, json_object *hello)
{
	const char *version = get_text(hello, "version");
	g_autofree char *shown = printable_text(version, sizeof(struct label));

	if (agent->name)
		return;
	if (strcmp(version, IBVET_VERSION) != 0 ||
	    get_number(hello, "protocol", UINT_MAX) != PROTOCOL_VERSION) {
		agent_lose(agent, "install the same version on every host, or give --agent-path",
			   "the agent is another version of ibvet, %s, and this is " IBVET_VERSION,
			   shown);
		return;
	}
	agent->name = g_strndup(name, MAX_AGENT_NAME);
	if (!agent->report)
		agent->report = host_from_json(get_child(hello, "host", json_type_object));
}

static void take_line(struct crew *crew, unsigned child, char *line, message_handler *handle,
		      void *context)
{
	struct frame frame;
	struct agent *agent =
		frame_parse(line, &frame) ? sender_of(crew, child, frame.agent) : NULL;
	g_autoptr(json_object) message = agent ? frame_assemble(agent->pending, &frame) : NULL;

	if (!message)
		return;
	if (g_str_equal(get_text(message, "op"), "hello"))
		take_greeting(agent, frame.agent, message);
	else if (agent->name && handle)
		handle(context, agent, message);
}

static void take_lines(struct crew *crew, unsigned child, message_handler *handle, void *context)
{
	GString *inbox = crew->children[child].inbox;
	char *line = inbox->str;

	for (char *end; (end = memchr(line, '\n', inbox->str + inbox->len - line));
	     line = end + 1) {
		*end = '\0';
		take_line(crew, child, line, handle, context);
	}
	g_string_erase(inbox, 0, line - inbox->str);
	if (inbox->len > MAX_PROTOCOL_MESSAGE)
		g_string_truncate(inbox, 0);
}

void crew_exchange(struct crew *crew, message_handler *handle, void *context)
{
	unsigned count = crew->launches->len;
	bool keeps_alive = g_get_monotonic_time() >= crew->keep_alive_us;

	if (keeps_alive)
		crew->keep_alive_us = g_get_monotonic_time() + KEEP_ALIVE_US;
	for (unsigned child = 0; child < count; child++) {
		if (keeps_alive)
			g_string_append_c(crew->children[child].outbox, '\n');
		child_watch(&crew->children[child], &crew->watched[CHILD_PIPES * child]);
	}
	poll(crew->watched, CHILD_PIPES * count, POLL_MS);
	for (unsigned child = 0; child < count; child++) {
		child_exchange(&crew->children[child], &crew->watched[CHILD_PIPES * child]);
		take_lines(crew, child, handle, context);
		if (child_has_ended(&crew->children[child]))
			mourn(crew, child);
	}
}
