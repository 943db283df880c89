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

static bool is_blank_or_comment(const char *line)
{
	return !*line || *line == '#' || *line == ';';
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

/* The strings in these two point into the text that is being read. */
struct key_line {
	char *key, *value;
};

struct section_text {
	const char *heading; /* without the brackets */
	GArray *keys; /* of struct key_line */
};

static void section_text_clear(void *section)
{
	g_array_unref(((struct section_text *)section)->keys);
}

/* These two return what is wrong with the line, which they then leave whole, or NULL. */
static const char *add_heading(GArray *sections, GHashTable *seen, char *line)
{
	size_t length = strlen(bare_value("", line));

	if (line[length - 1] != ']')
		return "a section's name ends with ]";
	if (strpbrk(line + 1, "[]") != line + length - 1)
		return "a section's name must not contain [ or ]";
	if (!g_hash_table_add(seen, g_strdup(line)))
		return "there is already a section of this name";

	struct section_text section = { line + 1,
					g_array_new(false, false, sizeof(struct key_line)) };

	line[length - 1] = '\0';
	g_array_append_val(sections, section);
	return NULL;
}

static const char *add_key(GArray *sections, char *line)
{
	char *equals = strchr(line, '=');

	if (!equals || equals == line)
		return "this is not 'key = value', a [section] or a # comment";
	if (!sections->len)
		return "a key must follow a section such as [standing]";
	*equals = '\0';

	struct key_line key = { g_strchomp(line), g_strchug(equals + 1) };

	g_array_append_val(g_array_index(sections, struct section_text, sections->len - 1).keys,
			   key);
	return NULL;
}

/*
 * Cuts the text into struct section_text. GKeyFile would not do: it gives no line numbers, merges
 * sections of one name, and knows no comments that start with ';' or follow a heading.
 */
static bool split_sections(char *text, GArray *sections, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct lines lines = { .rest = text };

	for (char *line; (line = lines_next(&lines));) {
		if (is_blank_or_comment(line))
			continue;

		const char *flaw =
			*line == '[' ? add_heading(sections, seen, line) : add_key(sections, line);

		if (flaw)
			return fail(error, "line %u (%.60s): %s", lines.number, line, flaw);
	}
	return true;
}

/* So that a counter's own limit holds wherever "all" stands. The sort keeps the others' order. */
static int compare_all_first(const void *left, const void *right)
{
	const struct key_line *a = left, *b = right;

	return is_same_key(b->key, "all") - is_same_key(a->key, "all");
}

static bool apply_section(struct rules *rules, const struct section_text *text, GError **error)
{
	g_autofree char *kind = g_strstrip(g_ascii_strdown(text->heading, -1));

	kind[strcspn(kind, " \t")] = '\0';

	const struct rules_section *section = section_named(kind, error);

	if (!section)
		return false;
	if (section->begin)
		section->begin(rules, text->heading);
	g_array_sort(text->keys, compare_all_first);
	for (guint i = 0; i < text->keys->len; i++) {
		const struct key_line *line = &g_array_index(text->keys, struct key_line, i);
		g_autofree char *key = g_ascii_strdown(line->key, -1);

		for (guint earlier = 0; earlier < i; earlier++)
			if (is_same_key(g_array_index(text->keys, struct key_line, earlier).key,
					line->key))
				return fail(error, "has the key '%s' twice", line->key);
		if (!section->set(rules, key, bare_value(key, line->value), error))
			return false;
	}
	return !section->end || section->end(rules, error);
}

/* infiniband-diags' error_thresholds: lines of COUNTER=N, where a count above N is reported. */
static bool parse_error_thresholds(struct rules *rules, const char *text, GError **error)
{
	g_autofree char *copy = g_strdup(text);
	struct lines lines = { .rest = copy };

	for (char *line; (line = lines_next(&lines));) {
		g_auto(GStrv) groups =
			pattern_match(PATTERN("^(\\w+)\\s*=\\s*(\\d+)\\s*(?:[#;].*)?$"), line);

		if (is_blank_or_comment(line))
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

	g_autofree char *copy = g_strdup(text);
	g_autoptr(GArray) sections = g_array_new(false, false, sizeof(struct section_text));

	g_array_set_clear_func(sections, section_text_clear);
	if (!split_sections(copy, sections, error))
		return false;
	for (guint i = 0; i < sections->len; i++) {
		const struct section_text *section =
			&g_array_index(sections, struct section_text, i);

		if (!apply_section(rules, section, error)) {
			g_prefix_error(error, "[%s] ", section->heading);
			return false;
		}
	}
	return true;
}
