#include "import/rules_file.h"

#include "base/error.h"
#include "base/text_file.h"
#include "embedded.h"
#include "import/rules_sections.h"

#include <string.h>

const char *shipped_rules(const char *name)
{
	g_autofree char *path = g_strdup_printf("rules/%s.rules", name);

	return embedded_file(path);
}

/* Drops a comment after the value, and quotes around it. A reason may well hold a '#'. */
static char *bare_value(const char *key, char *value)
{
	for (char *hash = value; strcmp(key, "reason") != 0 && (hash = strchr(hash, '#')); hash++)
		if (hash > value && g_ascii_isspace(hash[-1])) {
			*hash = '\0';
			break;
		}

	size_t length = strlen(g_strstrip(value));

	if (length < 2 || *value != '"' || value[length - 1] != '"')
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static bool is_same_key(const char *a, const char *b)
{
	return !g_ascii_strcasecmp(a, b) || (counter_from_name(a) != COUNTER_COUNT &&
					     counter_from_name(a) == counter_from_name(b));
}

/* So that a counter's own limit holds wherever "all" stands. */
static int compare_all_first(const void *a, const void *b, void *unused)
{
	return is_same_key(*(char *const *)b, "all") - is_same_key(*(char *const *)a, "all");
}

static bool parse_section(struct rules *rules, GKeyFile *file, const char *group, GError **error)
{
	g_autofree char *kind = g_strstrip(g_ascii_strdown(group, -1));
	g_auto(GStrv) keys = g_key_file_get_keys(file, group, NULL, NULL);

	kind[strcspn(kind, " \t")] = '\0';

	const struct rules_section *section = section_named(kind, error);

	if (!section)
		return false;
	if (section->begin)
		section->begin(rules, group);
	g_qsort_with_data(keys, (int)g_strv_length(keys), sizeof(*keys), compare_all_first, NULL);
	for (char **spelled = keys; *spelled; spelled++) {
		g_autofree char *key = g_ascii_strdown(*spelled, -1);
		g_autofree char *value = g_key_file_get_value(file, group, *spelled, NULL);

		for (char **earlier = keys; earlier < spelled; earlier++)
			if (is_same_key(*earlier, *spelled))
				return fail(error, "has the key '%s' twice", *spelled);
		if (!section->set(rules, key, bare_value(key, value), error))
			return false;
	}
	return !section->end || section->end(rules, error);
}

/*
 * Drops comments, and refuses what GKeyFile would report without a line number or, like two
 * sections of one name, merge without a word.
 */
static char *plain_key_file(const char *text, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	const char *flaw = NULL;
	unsigned count = 0;

	while (!flaw && lines[count]) {
		char *line = g_strstrip(lines[count++]);

		if (*line == '#' || *line == ';')
			*line = '\0';
		if (*line == '[') {
			bare_value("", line);
			if (!g_str_has_suffix(line, "]"))
				flaw = "a section's name ends with ]";
			else if (!g_hash_table_add(seen, line))
				flaw = "there is already a section of this name";
		} else if (*line && !strchr(line + 1, '=')) {
			flaw = "this is not 'key = value', a [section] or a # comment";
		} else if (*line && !g_hash_table_size(seen)) {
			flaw = "a key must follow a section such as [standing]";
		}
	}
	if (!flaw)
		return g_strjoinv("\n", lines);
	fail(error, "line %u (%.60s): %s", count, lines[count - 1], flaw);
	return NULL;
}

/* infiniband-diags' error_thresholds: lines of COUNTER=N, where a count above N is reported. */
static bool parse_error_thresholds(struct rules *rules, const char *text, GError **error)
{
	g_autofree char *copy = g_strdup(text);
	struct lines lines = { .rest = copy };

	for (char *line; (line = lines_next(&lines));) {
		g_auto(GStrv) groups =
			pattern_match(PATTERN("^(\\w+)\\s*=\\s*(\\d+)\\s*(?:[#;].*)?$"), line);

		if (!*line || *line == '#' || *line == ';')
			continue;
		if (groups ? rules_set_limit(rules->standing, groups[1],
					     g_ascii_strtod(groups[2], NULL) + 1, error)
			   : fail(error, "'%.60s' is not COUNTER=N, and the file has no [section]",
				  line))
			continue;
		g_prefix_error(error, "line %u: ", lines.number);
		return false;
	}
	return true;
}

bool rules_parse(struct rules *rules, const char *text, GError **error)
{
	if (!g_regex_match(PATTERN("^\\s*\\["), text, 0, NULL))
		return parse_error_thresholds(rules, text, error);
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_autofree char *plain = plain_key_file(text, error);

	if (!plain ||
	    !g_key_file_load_from_data(file, plain, -1, G_KEY_FILE_KEEP_TRANSLATIONS, error))
		return false;

	g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);

	for (char **group = groups; *group; group++)
		if (!parse_section(rules, file, *group, error)) {
			g_prefix_error(error, "[%s] ", *group);
			return false;
		}
	return true;
}
