#include "import/sql_rules.h"

#include "base/error.h"
#include "base/text_file.h"
#include "embedded.h"
#include "fabric/names.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

#define SITE_FOLDER "/etc/ibvet/rules.d"

enum rule_field {
	FIELD_CHECK,
	FIELD_SEVERITY,
	FIELD_MESSAGE,
	FIELD_ACTION,
	REQUIRED_FIELDS,
	FIELD_TITLE = REQUIRED_FIELDS,
	FIELD_EXPLANATION,
	FIELD_PLURAL,
	FIELD_COUNT,
};

static const char *const field_names[FIELD_COUNT] = { "check", "severity",    "message", "action",
						      "title", "explanation", "plural" };

struct rule_header {
	char *fields[FIELD_COUNT];
};

static void header_clear(struct rule_header *header)
{
	for (enum rule_field field = 0; field < FIELD_COUNT; field++)
		g_free(header->fields[field]);
}

static enum rule_field field_named(const char *name)
{
	enum rule_field field = 0;

	while (field < FIELD_COUNT && g_ascii_strcasecmp(name, field_names[field]))
		field++;
	return field;
}

/* The comments before the query. One that is indented further goes on with the field before it. */
static bool read_header(const char *text, struct rule_header *header, GError **error)
{
	g_autofree char *copy = g_strdup(text);
	struct lines lines = { .rest = copy };
	enum rule_field field = FIELD_COUNT;

	for (char *line; (line = lines_next(&lines)) && (!*line || g_str_has_prefix(line, "--"));) {
		g_auto(GStrv) parts = pattern_match(PATTERN("^--+\\s*(\\w+)\\s*:(.*)$"), line);

		if (parts && field_named(parts[1]) < FIELD_COUNT) {
			field = field_named(parts[1]);
			if (header->fields[field])
				return fail(error, "its header has '%s' twice", field_names[field]);
			header->fields[field] = printable_text(parts[2], strlen(parts[2]));
		} else if (field < FIELD_COUNT &&
			   (g_str_has_prefix(line, "--  ") || g_str_has_prefix(line, "--\t"))) {
			g_autofree char *before = header->fields[field],
					*more = printable_text(line + 2, strlen(line));

			header->fields[field] = g_strconcat(before, " ", more, NULL);
		} else {
			field = FIELD_COUNT;
		}
	}
	for (field = 0; field < REQUIRED_FIELDS; field++)
		if (!header->fields[field] || !*header->fields[field])
			return fail(error, "its header lacks the line '-- %s: ...'",
				    field_names[field]);
	return true;
}

static bool read_rule(struct sql_rule *rule, const char *text, struct rule_header *header,
		      GError **error)
{
	char **fields = header->fields;

	if (!read_header(text, header, error))
		return false;

	g_auto(GStrv) name = pattern_match(
		PATTERN("^(?:" SITE_FAMILY "\\.)?([a-z][a-z0-9_]{0,63})$"), fields[FIELD_CHECK]);

	if (!name)
		return fail(error,
			    "its check '%s' is not " SITE_FAMILY
			    ".NAME, in letters, digits and '_'",
			    fields[FIELD_CHECK]);
	while (g_ascii_strcasecmp(fields[FIELD_SEVERITY], severity_name(rule->severity)))
		if (rule->severity++ == SEVERITY_ERROR)
			return fail(error, "its severity '%s' is not info, warning or error",
				    fields[FIELD_SEVERITY]);

	g_autofree char *word = g_ascii_strdown(name[1], -1),
			*check = g_strconcat(SITE_FAMILY ".", word, NULL);
	g_autofree char *origin = g_strdup_printf("The SQL rule in %s.", rule->source);

	rule->check = catalog_add((struct check){
		.name = g_intern_string(check),
		.noun = "",
		.title = g_intern_string(fields[FIELD_TITLE] ?: fields[FIELD_MESSAGE]),
		.action = g_intern_string(fields[FIELD_ACTION]),
		.explanation = g_intern_string(fields[FIELD_EXPLANATION] ?: origin) });
	rule->message = g_steal_pointer(&fields[FIELD_MESSAGE]);
	rule->action = g_steal_pointer(&fields[FIELD_ACTION]);
	rule->plural = g_steal_pointer(&fields[FIELD_PLURAL]);
	rule->query = g_strdup(text);
	return true;
}

static void add_flawed(GArray *rules, const char *source, const char *flaw)
{
	struct sql_rule rule = { .source = printable_text(source, strlen(source)),
				 .flaw = printable_text(flaw, strlen(flaw)) };

	g_array_append_val(rules, rule);
}

void sql_rules_add_text(GArray *rules, const char *source, const char *text)
{
	struct sql_rule rule = { .source = printable_text(source, strlen(source)) };
	struct rule_header header = { 0 };
	g_autoptr(GError) error = NULL;

	if (!read_rule(&rule, text, &header, &error))
		rule.flaw = g_strdup(error->message);
	header_clear(&header);
	for (guint i = rules->len; rule.check && i--;)
		if (g_array_index(rules, struct sql_rule, i).check == rule.check)
			g_array_remove_index(rules, i);
	g_array_append_val(rules, rule);
}

static void add_file(GArray *rules, const char *path)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = text_file_read(path, MAX_SETTINGS_BYTES, &error);

	if (text)
		sql_rules_add_text(rules, path, text);
	else
		add_flawed(rules, path, error->message);
}

/* Editors and other systems leave hidden copies beside a file. */
static int is_rule_file(const struct dirent *entry)
{
	return *entry->d_name != '.' && names_sql_rule(entry->d_name);
}

void sql_rules_add_path(GArray *rules, const char *path)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_rule_file, versionsort);

	if (count < 0 && errno == ENOTDIR)
		add_file(rules, path);
	else if (count < 0 && errno != ENOENT)
		add_flawed(rules, path, g_strerror(errno));
	for (int i = 0; i < count; i++) {
		g_autofree char *file = g_build_filename(path, entries[i]->d_name, NULL);

		add_file(rules, file);
		free(entries[i]);
	}
	free(entries);
}

bool names_sql_rule(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && !g_ascii_strcasecmp(suffix, ".sql");
}

void sql_rules_add_installed(GArray *rules)
{
	g_autofree char *own = g_build_filename(g_get_user_config_dir(), "ibvet", "rules.d", NULL);

	for (const struct embedded_file *file = embedded_files; file->path; file++)
		if (g_str_has_prefix(file->path, "rules/") && names_sql_rule(file->path))
			sql_rules_add_text(rules, file->path, file->text);
	sql_rules_add_path(rules, SITE_FOLDER);
	sql_rules_add_path(rules, own);
}
