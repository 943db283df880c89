#include "ibdiagnet/output.h"

#include "base/error.h"
#include "base/lock.h"
#include "ibdiagnet/files.h"
#include "report/files.h"
#include "report/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct output {
	const char *name, *title;
	enum stage stage; /* that must have run */
	dump_writer *write;
} outputs[] = {
	{ DUMP_FILE("db_csv"), "Database", STAGE_DISCOVERY, write_db_csv },
	{ DUMP_FILE("lst"), "LST", STAGE_REPORTS, write_lst },
	{ DUMP_FILE("net_dump"), "Network dump", STAGE_REPORTS, write_net_dump },
	{ DUMP_FILE("sm"), "Subnet Manager", STAGE_MANAGERS, write_sm_file },
	{ DUMP_FILE("pm"), "Ports Counters", STAGE_COUNTERS, write_pm_file },
	{ DUMP_FILE("nodes_info"), "Nodes Information", STAGE_NODES_INFO, write_nodes_info_file },
	{ DUMP_FILE("aguid"), "Alias GUIDs", STAGE_ALIAS_GUIDS, write_aguid_file },
	{ DUMP_FILE("pkey"), "Partition keys", STAGE_PARTITIONS, write_pkey_file },
	{ DUMP_FILE("fdbs"), "Unicast FDBS", STAGE_ROUTING, write_fdbs },
	{ DUMP_FILE("mcfdbs"), "Multicast FDBS", STAGE_ROUTING, write_mcfdbs },
	{ DUMP_FILE("net_dump_ext"), "Extended network dump", STAGE_PHY, write_net_dump_ext },
	{ DUMP_FILE("cables"), "Cables Information", STAGE_CABLES, write_cables_file },
	{ DUMP_FILE("ibnetdiscover"), "IBNetDiscover", STAGE_REPORTS,
	  write_labelled_ibnetdiscover },
};

static bool is_due(const struct output *output, const struct dump *dump)
{
	return dump->stages[output->stage].ran &&
	       !(dump->has_scope && output->write == write_labelled_ibnetdiscover);
}

/* Anyone can make it first, to have root write where they like. Once it is ours, it stays so. */
static bool claim_default_folder(GError **error)
{
	struct stat status;

	if ((mkdir(IBDIAGNET_FOLDER, 0755) && errno != EEXIST) || lstat(IBDIAGNET_FOLDER, &status))
		return fail(error, "cannot write to " IBDIAGNET_FOLDER ": %s", g_strerror(errno));
	if (S_ISLNK(status.st_mode) || status.st_uid != geteuid())
		return fail(error,
			    IBDIAGNET_FOLDER " %s; remove it, or name another folder with -o",
			    S_ISLNK(status.st_mode) ? "is a link" : "belongs to someone else");
	return true;
}

static bool prepare_folder(const char *folder, GError **error)
{
	g_autofree char *path = g_canonicalize_filename(folder, NULL);

	if ((!strcmp(path, IBDIAGNET_FOLDER) || g_str_has_prefix(path, IBDIAGNET_FOLDER "/")) &&
	    !claim_default_folder(error))
		return false;
	if (g_mkdir_with_parents(folder, 0777) || access(folder, W_OK | X_OK))
		return fail(error, "cannot write to %s: %s", folder, g_strerror(errno));
	return true;
}

static bool prepare_file(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat status;

	if (!prepare_folder(folder, error))
		return false;
	/* Renaming would put a file in the place of a link or a device, such as /dev/stdout. */
	return lstat(path, &status) || S_ISREG(status.st_mode) ||
	       fail(error, "cannot replace %s: it is not a plain file", path);
}

bool output_prepare(const struct ibdiagnet_request *request, GError **error)
{
	return prepare_folder(request->settings->folder, error) &&
	       (!request->topology_path || prepare_file(request->topology_path, error));
}

/* `folder` is absolute, or NULL for the current one. */
static void list_file(FILE *out, const char *title, const char *folder, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);
	g_autofree char *shown = printable_text(path, strlen(path));

	fprintf(out, "-I- %-36s: %s\n", title, shown);
}

void output_list(FILE *out, const struct ibdiagnet_request *request, const struct dump *dump)
{
	g_autofree char *folder = g_canonicalize_filename(request->settings->folder, NULL);

	list_file(out, "You can find detailed errors/warnings in", folder, DUMP_FILE("log"));
	fputs("\n\n", out);
	for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
		if (is_due(&outputs[i], dump))
			list_file(out, outputs[i].title, folder, outputs[i].name);
	if (request->topology_path)
		list_file(out, "Topology", NULL, request->topology_path);
	fputs("\n\n", out);
}

struct results {
	const struct dump *dump;
	const char *log;
};

static void write_result(FILE *out, const char *name, const void *context)
{
	const struct results *results = context;

	if (!strcmp(name, DUMP_FILE("log")))
		fputs(results->log, out);
	for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
		if (!strcmp(name, outputs[i].name))
			outputs[i].write(out, results->dump);
}

static void write_topology(FILE *out, const char *name, const void *fabric)
{
	write_topology_top(out, fabric);
}

/* So that the files of two runs at once are all of the one that came last. */
static bool replace_locked(const char *folder, const char *const *names, file_writer *write,
			   const void *context, GError **error)
{
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (lock < 0)
		return fail(error, "cannot write to %s: %s", folder, g_strerror(errno));

	bool done = wait_for_lock(lock, folder, error) &&
		    replace_files(folder, names, write, context, error);

	close(lock);
	return done;
}

bool output_write(const struct ibdiagnet_request *request, const struct dump *dump, const char *log,
		  GError **error)
{
	const char *names[G_N_ELEMENTS(outputs) + 2] = { DUMP_FILE("log") };

	for (size_t i = 0, count = 1; i < G_N_ELEMENTS(outputs); i++)
		if (is_due(&outputs[i], dump))
			names[count++] = outputs[i].name;
	/* Again, since a long pause gives time to remove a folder and put another in its place. */
	if (!output_prepare(request, error) ||
	    !replace_locked(request->settings->folder, names, write_result,
			    &(struct results){ dump, log }, error))
		return false;
	if (!request->topology_path)
		return true;

	g_autofree char *folder = g_path_get_dirname(request->topology_path);
	g_autofree char *name = g_path_get_basename(request->topology_path);

	return replace_locked(folder, (const char *[]){ name, NULL }, write_topology, dump->fabric,
			      error);
}
