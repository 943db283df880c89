#include "import/name_map.h"

#include "base/error.h"

#include <string.h>

GHashTable *name_map_new(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
}

/* The name in quotes, or else the rest of the line up to a comment. */
static char *parse_name(char *rest)
{
	static const char *const quotes[][2] = { { "\"", "\"" }, { "'", "'" }, { "“", "”" } };

	for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++)
		if (g_str_has_prefix(rest, quotes[i][0])) {
			char *start = rest + strlen(quotes[i][0]),
			     *end = strstr(start, quotes[i][1]);

			if (!end)
				return NULL;
			*end = '\0';
			return g_strstrip(start);
		}
	rest[strcspn(rest, "#")] = '\0';
	return g_strstrip(rest);
}

bool name_map_parse(GHashTable *map, const char *text, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (unsigned number = 1; lines[number - 1]; number++) {
		char *line = g_strstrip(lines[number - 1]);
		size_t length = strcspn(line, " \t,;");
		char *name = parse_name(line + length + strspn(line + length, " \t,;"));
		guint64 guid;

		if (!length || *line == '#')
			continue;
		line[length] = '\0';
		if (!g_ascii_string_to_unsigned(line + (g_ascii_strncasecmp(line, "0x", 2) ? 0 : 2),
						16, 1, G_MAXUINT64, &guid, NULL) ||
		    !name || !*name)
			return fail(error, "line %u is not of the form: 0xGUID \"name\"", number);

		const char *earlier = g_hash_table_lookup(map, &guid);

		if (earlier && strcmp(earlier, name) != 0)
			return fail(error, "line %u gives %s a second name", number, line);
		g_hash_table_insert(map, g_memdup2(&guid, sizeof(guid)), g_strdup(name));
	}
	return true;
}
