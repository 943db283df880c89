#include "import/import.h"

#include "base/error.h"
#include "import/readers.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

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

int64_t parse_dump_time(const char *text, const char *format)
{
	struct tm parts = { 0 };

	return strptime(text, format, &parts) ? MAX(0, timegm(&parts)) * (int64_t)G_USEC_PER_SEC
					      : 0;
}

/* The first line that only one format can have decides, whatever a terminal logged before it. */
static dump_reader *reader_for(const char *text)
{
	static dump_reader *const readers[] = { read_ibnetdiscover, read_port_list, read_lst,
						read_db_csv, read_topology_json };
	g_auto(GStrv) groups =
		pattern_match(PATTERN("^[ \\t]*(?:"
				      "((?:Switch|Hca|Ca|Rt)[ \\t]*\\d+[ \\t]*\")|"
				      "((?:SW|CA|RT)[ \\t]+\\d+[ \\t]+\\d+[ \\t]+0x)|"
				      "(\\{ *[\\w-]+[ \\t]+Ports:)|"
				      "(START_NODES\\b)|"
				      "(\\{?[ \\t]*\"format\"[ \\t]*:))"),
			      text);

	for (size_t i = 0; groups && i < G_N_ELEMENTS(readers); i++)
		if (*groups[i + 1])
			return readers[i];
	return NULL;
}

/* A terminal's log keeps the colours of its prompts. */
static void drop_colours(char *text)
{
	char *out = strchrnul(text, '\033');

	for (const char *in = out; *in; in++) {
		size_t length =
			in[0] == '\033' && in[1] == '[' ? 2 + strspn(in + 2, "0123456789;?") : 0;

		if (length && g_ascii_isalpha(in[length]))
			in += length;
		else
			*out++ = *in;
	}
	*out = '\0';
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
		    "ibdiagnet2.db_csv, "
		    "a .lst file, or ibvet's database or JSON topology; a cabling plan goes with "
		    "'ibvet scan --plan'",
		    path);
}

bool import_dump(const char *path, char *text, struct imported *imported, GError **error)
{
	drop_colours(text);

	dump_reader *read = reader_for(text);
	g_autoptr(Draft) draft = draft_new(path);
	struct stat status;

	if (!read)
		return refuse(path, text, error);
	if (!read(draft, text, error))
		return false;
	if (!draft->nodes->len)
		return draft->shortfall ? fail(error, "%s", draft->shortfall)
					: fail(error, "%s holds no node", path);
	if (!draft_is_within_limit(draft, error))
		return false;
	if (!draft->time_us)
		draft->time_us = stat(path, &status) ? snapshot_time_us()
						     : status.st_mtime * (int64_t)G_USEC_PER_SEC;
	imported->fabric = draft_build(draft, false);
	imported->baseline = draft->rise_seconds > 0 ? draft_build(draft, true) : NULL;
	return true;
}

bool import_plan(const char *path, char *text, struct plan *plan, GError **error)
{
	guint before = plan->cables->len;
	struct imported golden = { 0 };

	if (!text[strspn(text, " \t\n")])
		return fail(error, "%s is empty", path);
	drop_colours(text);
	if (!reader_for(text)) {
		if (!(is_topology_file(text) ? read_topology_plan : read_csv_plan)(plan, path, text,
										   error))
			return false;
		return plan->cables->len > before || fail(error, "%s lists no cable", path);
	}
	if (!import_dump(path, text, &golden, error) || !golden.fabric)
		return false;

	/* As a plan, a part of a fabric would call the rest unplanned. */
	bool is_whole = !golden.fabric->shortfall || fail(error, "%s", golden.fabric->shortfall);

	plan_add_fabric(plan, golden.fabric, false);
	fabric_free(golden.fabric);
	fabric_free(golden.baseline);
	return is_whole;
}
