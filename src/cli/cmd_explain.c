/* ibvet explain */
#include "base/error.h"
#include "base/suggest.h"
#include "base/terminal.h"
#include "base/wrap.h"
#include "cli/commands.h"
#include "report/table.h"

#include <string.h>

static void check_rows(const void *source, struct row *row)
{
	const GPtrArray *chosen = source;

	for (guint i = 0; i < chosen->len; i++) {
		const struct check *check = chosen->pdata[i];

		put_text(row, check->name);
		put_text(row, check->title);
		put_text(row, check->explanation);
		put_text(row, check->action);
		row_end(row);
	}
}

static const struct table checks_table = { "checks", "check,title,explanation,action", check_rows };

/* A check's name, or a family's such as "link". */
static bool is_named(const struct check *check, const char *name)
{
	size_t length = strlen(name) - g_str_has_suffix(name, ".");

	return !g_ascii_strncasecmp(check->name, name, length) &&
	       (!check->name[length] || check->name[length] == '.');
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct check *const *)a)->name,
		      (*(const struct check *const *)b)->name);
}

static void print_in_full(const struct check *check)
{
	g_autoptr(GString) text = g_string_new(NULL);
	unsigned width = MIN(terminal_style(stdout).width, 80);

	g_string_printf(text, "%s: %s\n\n", check->name, check->title);
	append_wrapped(text, check->explanation, 0, 0, width);
	g_string_append(text, "\nDo: ");
	append_wrapped(text, check->action, 4, 4, width);
	fputs(text->str, stdout);
}

int cmd_explain(const struct options *options, GError **error)
{
	const char *name = options->operands->len ? options->operands->pdata[0] : NULL;
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_autofree const char **names = g_new(const char *, catalog_size());

	for (unsigned i = 0; i < catalog_size(); i++) {
		names[i] = catalog_at(i)->name;
		if (!name || is_named(catalog_at(i), name))
			g_ptr_array_add(chosen, (void *)catalog_at(i));
	}
	if (name && !chosen->len && counter_from_name(name) < COUNTER_COUNT) {
		fail(error, "'%s' is a counter; see 'ibvet explain counter' for the checks on them",
		     name);
		return EXIT_COULD_NOT_RUN;
	}
	if (name && !chosen->len) {
		g_autofree char *hint = suggestion(name, names, catalog_size());

		fail(error, "no check is called '%s'%s; 'ibvet explain' lists them", name, hint);
		return EXIT_COULD_NOT_RUN;
	}
	g_ptr_array_sort(chosen, compare_names);
	if (print_as_data(options, &checks_table, chosen))
		return 0;
	if (chosen->len == 1)
		print_in_full(chosen->pdata[0]);
	else
		table_write_lines(stdout, &checks_table, chosen, "check,title");
	return 0;
}
