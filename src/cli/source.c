#include "cli/source.h"

#include "cli/outcome.h"
#include "cli/wire.h"
#include "fabric/error.h"
#include "fabric/names.h"
#include "store/store.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b)
{
	struct stat x, y;

	return !stat(a, &x) && !stat(b, &y) && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

/* Splits "FILE@SCAN", unless a file has that very name. */
static char *split_scan_number(const char *name, int64_t *scan)
{
	const char *at = strrchr(name, '@');

	if (at && !g_file_test(name, G_FILE_TEST_EXISTS) &&
	    g_ascii_string_to_signed(at + 1, 10, 1, INT64_MAX, scan, NULL))
		return g_strndup(name, at - name);
	*scan = NEWEST_SCAN;
	return g_strdup(name);
}

bool source_load(const struct options *options, bool with_baseline, struct source *source,
		 GError **error)
{
	int64_t scan;
	g_autofree char *path = split_scan_number(options->sources->pdata[0], &scan);
	g_autofree char *history = history_path(options);

	*source = (struct source){ .is_own_history = is_same_file(path, history) };
	if (options->sources->len > 1)
		return fail(error, "--from: a database holds a whole scan, so give only one");
	if (access(path, R_OK))
		return fail(error, "cannot read %s: %s", path, g_strerror(errno));

	g_autoptr(Store) store = store_open_to_read(path, error);

	source->fabric = store ? store_load(store, &scan, error) : NULL;
	if (!source->fabric)
		return false;
	fabric_name_nodes(source->fabric, options->name_map);
	source->is_soak = store_scan_is_soak(store, scan);
	if (!with_baseline ||
	    store_load_baseline(store, source->fabric, scan, &source->baseline, error))
		return true;
	g_clear_pointer(&source->fabric, fabric_free);
	return false;
}

struct fabric *source_or_scan(const struct options *options, unsigned parts, GError **error)
{
	struct source source;

	if (options->sources->len)
		return source_load(options, false, &source, error) ? source.fabric : NULL;

	g_autoptr(Wire) wire = wire_open(options, error);

	return wire ? wire_scan(wire, parts, error) : NULL;
}
