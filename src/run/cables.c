#include "run/cables.h"

#include "base/text_file.h"
#include "import/import.h"
#include "run/source.h"
#include "run/verdict.h"
#include "store/store.h"

/* "FILE@SCAN" for a history that has a scan with --phy, and else the name as it is. Free it. */
static char *name_last_phy_scan(const char *name)
{
	bool is_history =
		g_file_test(name, G_FILE_TEST_IS_REGULAR) && file_kind_of(name) == FILE_DATABASE;
	g_autoptr(Store) store = is_history ? store_open_to_read(name, NULL) : NULL;
	int64_t scan = store ? store_find_last_with(store, NULL, TOPIC_PHY) : 0;

	return scan ? g_strdup_printf("%s@%" G_GINT64_FORMAT, name, scan) : g_strdup(name);
}

static struct run *load(const struct settings *settings, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct settings chosen = *settings;
	struct source source;

	/* The snapshot keeps the name of its file. */
	for (guint i = 0; i < settings->sources->len; i++) {
		g_autofree char *name = name_last_phy_scan(settings->sources->pdata[i]);

		g_ptr_array_add(names, (char *)g_intern_string(name));
	}
	chosen.sources = names;
	if (!source_load(&chosen, true, &source, error))
		return NULL;

	struct run *run = run_new(RUN_IMPORT, settings, source.fabric);

	run->inventory = source.inventory;
	run_set_trend(run, source.baseline ? trend_between(source.baseline, source.fabric) : NULL);
	return run;
}

struct run *run_for_cables(const struct settings *settings, GError **error)
{
	if (settings->sources->len)
		return load(settings, error);

	struct fabric *fabric =
		source_or_scan(settings, SCAN_COUNTERS | SCAN_PLUGINS | SCAN_PHY, error);

	return fabric ? scan_begin(RUN_SCAN, settings, NULL, fabric) : NULL;
}
