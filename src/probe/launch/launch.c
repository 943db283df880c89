#include "probe/launch/launch.h"

#include "base/host_list.h"

#include <string.h>

enum {
	/*
	 * srun copies its input to every node of its step, so steps must be small. But each costs
	 * a process, calls to slurmctld, and five listening ports for up to 48 nodes.
	 */
	STEP_NODES = 48
};

/* As scp does, it sets aside what a user's configuration has for logins. */
static const char *const ssh_words[] = {
	"ssh", "-T", "-x", "-oBatchMode=yes", "-oRemoteCommand=none", "-oClearAllForwardings=yes",
	NULL
};

/* One task on each node, beside any running step, that outlives the others' failures. */
static const char *const srun_words[] = { "srun",
					  "--job-name=ibvet",
					  "--ntasks-per-node=1",
					  "--input=all",
					  "--overlap",
					  "--cpu-bind=none",
					  "--mpi=none",
					  "--kill-on-bad-exit=0",
					  "--wait=0",
					  "--no-kill",
					  "--quiet",
					  NULL };

/*
 * srun takes options from variables that start so. They are meant for the job's own tasks, and
 * would confine an agent to a few CPUs, divert its output, or clash with the words above.
 */
static const char *const task_settings[] = {
	"SLURM_ARBITRARY_NODELIST",
	"SLURM_CPU",
	"SLURM_DEBUG",
	"SLURM_DISTRIBUTION",
	"SLURM_EXACT",
	"SLURM_EXCLUSIVE",
	"SLURM_EXPORT_ENV",
	"SLURM_GPU",
	"SLURM_HINT",
	"SLURM_HOSTFILE",
	"SLURM_MEM_",
	"SLURM_NTASKS",
	"SLURM_SRUN_MULTI",
	"SLURM_STD",
	"SLURM_THREADS_PER_CORE",
	"SLURM_TRES",
	"SLURM_UNBUFFEREDIO",
	"SRUN_CPUS",
	"SRUN_ERROR",
	"SRUN_EXPORT_ENV",
	"SRUN_OUTPUT",
};

static char **srun_environment(void)
{
	g_auto(GStrv) names = g_listenv();
	char **environment = g_get_environ();

	for (char **name = names; *name; name++)
		for (size_t i = 0; i < G_N_ELEMENTS(task_settings); i++)
			if (g_str_has_prefix(*name, task_settings[i]))
				environment = g_environ_unsetenv(environment, *name);
	return environment;
}

const char *slurm_allocation(void)
{
	return g_getenv("SLURM_JOB_ID") ? g_getenv("SLURM_JOB_NODELIST") : NULL;
}

static void launch_clear(void *element)
{
	struct launch *launch = element;

	g_strfreev(launch->argv);
	g_strfreev(launch->environment);
	g_ptr_array_unref(launch->hosts);
}

static char *comma_list(const GPtrArray *hosts)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < hosts->len; i++)
		g_string_append_printf(list, "%s%s", i ? "," : "", (char *)hosts->pdata[i]);
	return g_string_free(list, false);
}

/* Interned, since a lost agent keeps it after its launcher has been replaced. */
static const char *action_for(const char *check, const char *path)
{
	g_autofree char *action =
		g_strdup_printf("check that %s, and that this version of ibvet is "
				"there as %s (or give --agent-path)",
				check, path);

	return g_intern_string(action);
}

/* Takes `hosts`. `tail` follows the words, and ends with NULL. */
static void add_launch(GArray *launches, GPtrArray *hosts, const char *const *words,
		       const char *const *tail, const char *action)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autofree char *list = comma_list(hosts);
	bool is_srun = words == srun_words;

	for (; words && *words; words++) {
		g_autoptr(GString) word = g_string_new(*words);

		g_string_replace(word, "{hosts}", list, 0);
		g_string_replace(word, "{host}", list, 0);
		g_strv_builder_add(argv, word->str);
	}
	for (; *tail; tail++)
		g_strv_builder_add(argv, *tail);
	g_strv_builder_add(argv, "agent");

	struct launch launch = { .argv = g_strv_builder_end(argv),
				 .environment = is_srun ? srun_environment() : NULL,
				 .hosts = hosts,
				 .action = action,
				 .is_step = is_srun };

	g_array_append_val(launches, launch);
}

static GPtrArray *only(char *host)
{
	GPtrArray *hosts = g_ptr_array_new();

	g_ptr_array_add(hosts, host);
	return hosts;
}

/* ssh hands its words to a shell at the far end. Host names are plain, but a path may not be. */
static void add_like_ssh(GArray *launches, char *host, const char *const *words, const char *path,
			 const char *action)
{
	bool is_plain = !path[strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-")];
	g_autofree char *quoted = is_plain ? g_strdup(path) : g_shell_quote(path);

	add_launch(launches, only(host), words, (const char *[]){ host, quoted, NULL }, action);
}

static void add_local(GArray *launches, char *host, const char *path)
{
	g_autofree char *action = g_strdup_printf("run '%s agent' to see why", path);

	add_launch(launches, only(host), NULL, (const char *[]){ path, NULL },
		   g_intern_string(action));
}

static bool mentions(char **words, const char *placeholder)
{
	for (; *words; words++)
		if (strstr(*words, placeholder))
			return true;
	return false;
}

static void add_custom(GArray *launches, char **launcher, const GPtrArray *hosts, const char *path)
{
	const char *action = action_for("the launcher reaches the host", path);
	const char *const *words = (const char *const *)launcher;
	const char *tail[] = { path, NULL };

	if (mentions(launcher, "{hosts}")) {
		add_launch(launches, g_ptr_array_copy((GPtrArray *)hosts, NULL, NULL), words, tail,
			   action);
		return;
	}
	for (guint i = 0; i < hosts->len; i++)
		if (mentions(launcher, "{host}"))
			add_launch(launches, only(hosts->pdata[i]), words, tail, action);
		else
			add_like_ssh(launches, hosts->pdata[i], words, path, action);
}

/* Takes `hosts`. */
static void add_step(GArray *launches, GPtrArray *hosts, const char *path)
{
	g_autofree char *list = comma_list(hosts);
	g_autofree char *nodes = g_strdup_printf("--nodes=%u", hosts->len);
	g_autofree char *tasks = g_strdup_printf("--ntasks=%u", hosts->len);
	g_autofree char *names = g_strconcat("--nodelist=", list, NULL);

	add_launch(launches, hosts, srun_words, (const char *[]){ nodes, tasks, names, path, NULL },
		   action_for("Slurm can start a task on the node", path));
}

static void add_steps(GArray *launches, const GPtrArray *nodes, const char *path)
{
	for (guint first = 0; first < nodes->len; first += STEP_NODES) {
		GPtrArray *hosts = g_ptr_array_new();

		for (guint i = first; i < MIN(first + STEP_NODES, nodes->len); i++)
			g_ptr_array_add(hosts, nodes->pdata[i]);
		add_step(launches, hosts, path);
	}
}

static GHashTable *granted_hosts(void)
{
	GHashTable *granted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	if (slurm_allocation())
		host_list_expand(slurm_allocation(), names, NULL);
	for (guint i = 0; i < names->len; i++)
		g_hash_table_add(granted, names->pdata[i]);
	return granted;
}

static bool is_this_machine(const char *host)
{
	return !g_ascii_strcasecmp(host, "localhost") ||
	       !g_ascii_strcasecmp(host, g_get_host_name());
}

char *launch_agent_path(const struct launch_options *options)
{
	if (options->agent_path)
		return g_strdup(options->agent_path);

	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL) ?: g_strdup("ibvet");
	g_autofree char *folder = g_path_get_dirname(self);
	g_autofree char *lean = g_build_filename(folder, "ibvet-agent", NULL);

	return g_strdup(g_file_test(lean, G_FILE_TEST_IS_EXECUTABLE) ? lean : self);
}

GArray *launches_for(const struct launch_options *options, const GPtrArray *hosts)
{
	GArray *launches = g_array_new(false, false, sizeof(struct launch));
	g_autofree char *path = launch_agent_path(options);

	g_array_set_clear_func(launches, launch_clear);
	if (options->launcher) {
		add_custom(launches, options->launcher, hosts, path);
		return launches;
	}

	g_autoptr(GHashTable) granted = granted_hosts();
	g_autoptr(GPtrArray) in_job = g_ptr_array_new();

	for (guint i = 0; i < hosts->len; i++) {
		char *host = hosts->pdata[i];

		if (g_hash_table_contains(granted, host))
			g_ptr_array_add(in_job, host);
		else if (is_this_machine(host))
			add_local(launches, host, path);
		else
			add_like_ssh(
				launches, host, ssh_words, path,
				action_for("ssh reaches the host without asking anything", path));
	}
	add_steps(launches, in_job, path);
	return launches;
}
