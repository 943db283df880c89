/* A plan in CSV, as a workbook of one sheet. */
#include "import/readers.h"

#include "import/csv_rows.h"
#include "import/plan_columns.h"

#include <string.h>

#define SEPARATORS ",;\t|"

/* A quote that never closes costs its own line, and not the rest of the file. */
static GPtrArray *next_row(struct lines *lines, char separator, char *end, bool *multiline,
			   bool *unclosed)
{
	struct lines before = *lines;
	GPtrArray *cells = csv_next_row(lines, separator, *multiline, unclosed);

	if (!cells || !*unclosed || !*multiline)
		return cells;
	g_ptr_array_unref(cells);
	for (char *byte = before.rest; byte < end; byte++)
		if (!*byte)
			*byte = '\n';
	*lines = before;
	*multiline = false;
	return csv_next_row(lines, separator, false, unclosed);
}

static struct workbook *read_rows(const char *path, char *text, char separator, GError **error)
{
	g_autoptr(Workbook) book = workbook_new(path);
	g_autoptr(GPtrArray) kept = g_ptr_array_new();
	struct sheet *sheet = workbook_add_sheet(book, NULL);
	struct lines lines = { .rest = text };
	char *end = text + strlen(text);
	bool multiline = true, unclosed;

	while (workbook_is_within_limits(book, error)) {
		unsigned number = lines.number + 1, count = sheet->rows->len;
		g_autoptr(GPtrArray) cells =
			next_row(&lines, separator, end, &multiline, &unclosed);

		if (!cells)
			return g_steal_pointer(&book);
		g_ptr_array_set_size(kept, 0);
		for (guint i = 0; i < cells->len; i++)
			g_ptr_array_add(kept, (char *)workbook_keep(book, cells->pdata[i]));
		workbook_add_row(book, sheet, number, kept);
		if (sheet->rows->len > count)
			sheet_row_at(sheet, count)->has_open_quote = unclosed;
	}
	return NULL;
}

/* The separator with which some row near the top is a header; else the one that splits most rows.
 */
static char find_separator(const char *text)
{
	char best = ',';
	size_t most = 0;

	for (const char *separator = SEPARATORS; *separator; separator++) {
		g_autofree char *top = g_strndup(text, strnlen(text, (size_t)4 * MAX_LINE_BYTES));
		g_autoptr(Workbook) book = read_rows("", top, *separator, NULL);
		const struct sheet *sheet = book ? book->sheets->pdata[0] : NULL;
		struct plan_columns columns;
		size_t score = 0;

		if (sheet && find_first_plan_header(sheet, &(guint){ 0 }, &columns))
			return *separator;
		for (guint i = 0; sheet && i < sheet->rows->len; i++)
			score += MIN(sheet_row_at(sheet, i)->count, 4);
		if (score > most) {
			most = score;
			best = *separator;
		}
	}
	return best;
}

bool read_csv_plan(struct plan *plan, const char *path, char *text, GError **error)
{
	struct workbook *book = read_rows(path, text, find_separator(text), error);

	return book && read_workbook_plan(plan, book, error);
}
