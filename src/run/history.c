#include "run/history.h"

#include "base/error.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "store/history.h"
#include "store/problems.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

struct prefetch {
	char *path;
	GThread *thread;
	int64_t scan;
	struct fabric *fabric;
};

char *history_path(const char *folder)
{
	return g_build_filename(folder, "ibvet.db", NULL);
}

char *history_user(void)
{
	const char *caller = g_getenv("SUDO_USER");
	g_autofree char *name =
		caller ? g_strdup_printf("%s (sudo by %s)", g_get_user_name(), caller)
		       : g_strdup(g_get_user_name());

	return printable_text(name, strlen(name));
}

/* Whatever is wrong with the file shows again, and is reported, when the scan is saved. */
static struct store *open_if_there(const char *path)
{
	return g_file_test(path, G_FILE_TEST_EXISTS) ? store_open(path, NULL) : NULL;
}

static void *load_newest(void *argument)
{
	struct prefetch *prefetch = argument;
	g_autoptr(Store) store = open_if_there(prefetch->path);

	if (store && (prefetch->scan = store_find_baseline(store, NULL, NEWEST_SCAN)))
		prefetch->fabric = store_load_baseline(store, prefetch->scan, NULL);
	return NULL;
}

struct prefetch *prefetch_start(const struct settings *settings)
{
	struct prefetch *prefetch = g_new0(struct prefetch, 1);

	prefetch->path = history_path(settings->folder);
	prefetch->thread = g_thread_new("history", load_newest, prefetch);
	return prefetch;
}

/* The prefetched scan, if it is the one wanted. */
static struct fabric *take(struct prefetch *prefetch, int64_t scan)
{
	g_clear_pointer(&prefetch->thread, g_thread_join);
	if (prefetch->scan != scan)
		g_clear_pointer(&prefetch->fabric, fabric_free);
	return g_steal_pointer(&prefetch->fabric);
}

void prefetch_free(struct prefetch *prefetch)
{
	fabric_free(take(prefetch, 0));
	g_free(prefetch->path);
	g_free(prefetch);
}

/* So that plain scans in between do not hide what rose from one with --phy to the next. */
static void take_phy_values(struct store *store, struct trend *trend, const struct fabric *fabric)
{
	bool lacks_them = fabric->topics & ~trend_baseline(trend)->topics & 1U << TOPIC_PHY;
	int64_t scan = lacks_them ? store_find_last_with(store, fabric, TOPIC_PHY) : 0;
	g_autoptr(Fabric) older = scan ? store_load_baseline(store, scan, NULL) : NULL;

	if (older)
		trend_take_values(trend, older);
}

struct trend *trend_from_history(const struct settings *settings, struct prefetch *prefetch,
				 struct fabric *fabric)
{
	g_autofree char *path = history_path(settings->folder);
	g_autoptr(Store) store = open_if_there(path);
	g_autoptr(GError) error = NULL;
	int64_t scan = store ? store_find_baseline(store, fabric, NEWEST_SCAN) : 0;
	struct fabric *baseline = prefetch ? take(prefetch, scan) : NULL;

	if (scan && !baseline)
		baseline = store_load_baseline(store, scan, &error);
	if (baseline && !store_excuse_actions(store, baseline, fabric, &error))
		g_clear_pointer(&baseline, fabric_free);
	if (error)
		g_message("cannot compare with the last scan: %s", error->message);
	if (!baseline)
		return NULL;
	/* What the walk and the loading freed goes back before more is needed. */
	malloc_trim(0);

	struct trend *trend = trend_between(baseline, fabric);

	take_phy_values(store, trend, fabric);
	trend_note_lost_links(trend, fabric);
	if (settings->since_us &&
	    !store_extend_trend(store, trend, fabric, settings->since_us, &error))
		g_message("cannot look back: %s", error->message);
	return trend;
}

void history_add_newest_scans(const struct settings *settings, GPtrArray *fabrics)
{
	g_autofree char *path = history_path(settings->folder);
	g_autoptr(Store) store = open_if_there(path);

	if (store)
		store_load_each_fabric(store, fabrics);
}

struct store *history_open(const struct settings *settings, GError **error)
{
	g_autofree char *path = history_path(settings->folder);

	if (g_file_test(path, G_FILE_TEST_EXISTS))
		return access(path, W_OK) ? store_open_to_read(path, error)
					  : store_open(path, error);
	fail(error, "there is no scan in %s; run 'ibvet scan' first", settings->folder);
	return NULL;
}

/* Traffic also leaves a host's own cable in doubt, and one whose slow flow was not confirmed. */
static bool blames_a_cable(const struct finding *finding)
{
	return finding->severity > SEVERITY_INFO &&
	       (finding->check->traits & CHECK_BLAMES_CABLE ||
		finding->check == &checks[CHECK_SLOW_HOST] ||
		(finding->check == &checks[CHECK_PROBE_UNTESTED] && finding->ends->len > 1 &&
		 !finding_find_text(finding, "status")));
}

bool history_mark_blamed_links(const struct settings *settings, const struct fabric *fabric,
			       bool *links, GError **error)
{
	g_autoptr(Store) store = history_open(settings, error);
	g_autoptr(GPtrArray) problems = store ? store_load_problems(store, false) : NULL;
	g_auto(Locator) locator = { .fabric = fabric };
	bool any = false;

	if (!problems)
		return false;
	for_each_problem(problems, problem)
		for (guint i = 0;
		     blames_a_cable(problem->finding) && i < problem->finding->ends->len; i++) {
			const struct end *end = finding_end_at(problem->finding, i);
			uint32_t port = locate_port(&locator, end->guid, end->number);

			if (port != NONE && !mark_link(fabric, port, links))
				links[port] = true;
			any |= port != NONE;
		}
	any = any || store_has_scan_of(store, fabric);
	return store_check(store, error) &&
	       (any || fail(error, "%s has no scan of this fabric; run 'ibvet scan' first",
			    settings->folder));
}
