/* ibdiagnet2.cables: for each port a heading, and then lines of "Key: value". */
#include "import/draft_values.h"
#include "import/readers.h"

#include <string.h>

enum {
	MOST_FIELDS = 256
};

static const char *field_named(const void *fields, const char *name)
{
	return g_hash_table_lookup((GHashTable *)fields, name) ?: "";
}

static void add_field(GHashTable *fields, const char *line)
{
	const char *colon = strchr(line, ':');

	if (!colon || g_hash_table_size(fields) >= MOST_FIELDS)
		return;

	GString *name = g_string_new(NULL);

	for (; line < colon; line++)
		if (*line != ' ')
			g_string_append_c(name, g_ascii_tolower(*line));
	g_hash_table_insert(fields, g_string_free(name, false),
			    (char *)colon + 1 + strspn(colon + 1, " \t"));
}

bool read_cables(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GHashTable) index = index_port_guids(draft);
	g_autoptr(GHashTable) fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct draft_place place = { .draft = draft };
	struct lines lines = { .rest = text };

	draft_begin_details(draft, text);
	for (const char *line; (line = lines_next(&lines)) && !lines_broke_off(&lines);) {
		g_auto(GStrv) heading =
			g_str_has_prefix(line, "Port=")
				? pattern_match(PATTERN("^Port=(\\d+) .*?GUID=0x([0-9a-f]+)"), line)
				: NULL;

		if (!heading) {
			add_field(fields, line);
			continue;
		}
		place_set_module(place, field_named, fields);
		g_hash_table_remove_all(fields);
		place = find_place(draft, index, hex_value(heading[2]), digits_value(heading[1]));
	}
	place_set_module(place, field_named, fields);
	return true;
}
