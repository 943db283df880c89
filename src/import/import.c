#include "import/import.h"

#include "base/each.h"
#include "base/error.h"
#include "import/counter_files.h"
#include "import/formats.h"
#include "import/tables.h"
#include "import/xlsx.h"

#include <stdio.h>
#include <string.h>

enum file_kind file_kind_of(const char *path)
{
	FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	char start[16] = "";

	if (!file)
		return FILE_TEXT;

	size_t length = fread(start, 1, sizeof(start), file);

	fclose(file);
	if (length == sizeof(start) && !memcmp(start, "SQLite format 3", sizeof(start)))
		return FILE_DATABASE;
	return memcmp(start, "\x2b\x83\xe7\x8f", 4) != 0 ? FILE_TEXT : FILE_IBNETDISCOVER_CACHE;
}

static bool is_topology_file(const char *text)
{
	return g_regex_match(PATTERN("^[ \\t]*[\\w./-]*P\\d[\\d/]*[ \\t]*-[\\w.-]*>"), text, 0,
			     NULL);
}

static bool refuse(const char *path, const char *text, GError **error)
{
	if (!text[strspn(text, " \t\n")])
		return fail(error, "%s is empty", path);
	if (is_topology_file(text))
		return fail(
			error,
			"%s is a topology file, which has no GUIDs or LIDs: pass it with --plan",
			path);
	return fail(error,
		    "%s holds no fabric that ibvet can read: ibnetdiscover's output or cache, "
		    "iblinkinfo's, ibdiagnet's folder or files, or ibvet's database or JSON "
		    "topology; a cabling plan goes with "
		    "'ibvet scan --plan'",
		    path);
}

static bool has_role(const struct dump_file *file, enum format_role role)
{
	return file->format && file->format->role == role;
}

static bool add_details(struct draft *draft, const GPtrArray *files, GError **error)
{
	const char *topology_path = draft->path;

	for_each_item(struct dump_file, files, file) {
		draft->path = file->name;
		if (has_role(file, FORMAT_DETAILS) && !file->format->read(draft, file->text, error))
			return false;
	}
	draft->path = topology_path;
	return true;
}

static bool import_topology(const struct dump_file *topology, const GPtrArray *files,
			    struct imported *imported, GError **error)
{
	g_autoptr(Draft) draft = draft_new(topology->name);
	int64_t stated_time_us = banner_time(topology->text);

	if (!topology->format->read(draft, topology->text, error))
		return false;
	if (!draft->nodes->len)
		return draft->shortfall ? fail(error, "%s", draft->shortfall)
					: fail(error, "%s holds no node", topology->name);
	for (guint i = 0; i < draft->nodes->len; i++)
		if (!draft_admit(draft, draft->nodes->pdata[i], error))
			return false;
	if (!add_details(draft, files, error))
		return false;
	draft->time_us = draft->time_us ?: stated_time_us ?: topology->time_us ?: snapshot_time_us();
	imported->fabric = draft_build(draft, false);
	imported->baseline = draft->rise_seconds > 0 ? draft_build(draft, true) : NULL;
	return true;
}

/* Another file's higher count is of another moment, so it must not pass for a rise. */
static void keep_rises(const struct imported *imported, const struct fabric *before)
{
	for_each_port(before, port) {
		const struct counters *old = counters_of(before, port);
		const struct counters *now = counters_of(imported->fabric, port);

		for_each_counter(counter, old->known ? COUNTER_COUNT : 0)
			fabric_counters_for(imported->baseline, port)->value[counter] +=
				now->value[counter] - old->value[counter];
	}
}

static bool add_counters(const GPtrArray *files, const struct imported *imported, GError **error)
{
	g_autoptr(Fabric) before = NULL;

	for_each_item(struct dump_file, files, file) {
		if (!has_role(file, FORMAT_COUNTERS))
			continue;
		if (imported->baseline && !before)
			before = fabric_copy_sample(imported->fabric);
		if (!import_counters(file->name, file->text, imported->fabric, error))
			return false;
	}
	if (before)
		keep_rises(imported, before);
	return true;
}

static const char *content_name(const struct dump_file *file)
{
	return has_role(file, FORMAT_TABLES)	 ? "forwarding tables"
	       : has_role(file, FORMAT_COUNTERS) ? "counters"
						 : "details of ports";
}

static bool fail_without_topology(const struct dump_file *file, GError **error)
{
	return fail(error, "%s holds %s, but no topology; give the topology with another --from",
		    file->name, content_name(file));
}

bool fail_two_fabrics(GError **error)
{
	return fail(error, "--from: two of these files each hold a whole fabric, "
			   "so give one; 'ibvet diff' compares two");
}

/* A stored scan has counters of its own, and no draft to take details. */
static bool fits_snapshot(const struct dump_file *file, const struct fabric *fabric)
{
	return has_role(file, FORMAT_TABLES) ||
	       (has_role(file, FORMAT_COUNTERS) && !(fabric->topics & TOPIC_BIT(TOPIC_COUNTERS)));
}

bool import_files(const GPtrArray *files, struct imported *imported, GError **error)
{
	const struct dump_file *topology = NULL;

	for_each_item(struct dump_file, files, file) {
		if (!file->format)
			return refuse(file->name, file->text, error);
		if (has_role(file, FORMAT_TOPOLOGY) && (topology || imported->fabric))
			return fail_two_fabrics(error);
		if (has_role(file, FORMAT_TOPOLOGY))
			topology = file;
		else if (imported->fabric && !fits_snapshot(file, imported->fabric))
			return fail(error,
				    "%s holds %s, which go only with a topology in a text file",
				    file->name, content_name(file));
	}
	if (!topology && !imported->fabric)
		return fail_without_topology(files->pdata[0], error);
	if (topology && !import_topology(topology, files, imported, error))
		return false;
	for_each_item(struct dump_file, files, file)
		if (has_role(file, FORMAT_TABLES) &&
		    !import_tables(file->name, file->text, imported->fabric, error))
			return false;
	return add_counters(files, imported, error);
}

static bool is_dump(const char *text)
{
	const struct dump_format *format = format_of_text(text);

	return format && format->role == FORMAT_TOPOLOGY;
}

bool import_dump(const char *path, char *text, struct imported *imported, GError **error)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	struct dump_file file = { .name = (char *)path, .text = text };

	text_drop_colours(text);
	file.format = format_of_text(text);
	g_ptr_array_add(files, &file);
	*imported = (struct imported){ 0 };
	return import_files(files, imported, error);
}

bool import_xlsx_plan(const char *path, struct plan *plan, GError **error)
{
	struct workbook *book = xlsx_read(path, error);

	return book && read_workbook_plan(plan, book, error);
}

bool import_plan(const char *path, char *text, struct plan *plan, GError **error)
{
	struct imported golden = { 0 };

	if (!text[strspn(text, " \t\n")])
		return fail(error, "%s is empty", path);
	text_drop_colours(text);
	if (!is_dump(text))
		return (is_topology_file(text) ? read_topology_plan : read_csv_plan)(plan, path,
										     text, error);
	if (!import_dump(path, text, &golden, error) || !golden.fabric)
		return false;

	/* As a plan, a part of a fabric would call the rest unplanned. */
	bool is_whole = !golden.fabric->shortfall || fail(error, "%s", golden.fabric->shortfall);

	plan_add_fabric(plan, golden.fabric, false);
	fabric_free(golden.fabric);
	fabric_free(golden.baseline);
	return is_whole;
}
