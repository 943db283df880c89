#include "import/csv_rows.h"

#include <csv.h>
#include <string.h>

struct row_in_progress {
	GPtrArray *cells;
	bool is_complete;
};

static void take_cell(void *text, size_t length, void *data)
{
	g_ptr_array_add(((struct row_in_progress *)data)->cells,
			g_strstrip(g_strndup(length ? text : "", length)));
}

static void end_row(int terminator, void *data)
{
	((struct row_in_progress *)data)->is_complete = true;
}

GPtrArray *csv_next_row(struct lines *lines, char separator, bool multiline, bool *unclosed)
{
	if (!lines->rest || !*lines->rest)
		return NULL;

	struct row_in_progress row = { g_ptr_array_new_with_free_func(g_free), false };
	struct csv_parser parser;

	csv_init(&parser, CSV_REPALL_NL);
	csv_set_delim(&parser, separator);
	do {
		/* Not lines_next(), which would strip a tab that stands for an empty first cell. */
		const char *line = strsep(&lines->rest, "\n");

		lines->number++;
		csv_parse(&parser, line, strlen(line), take_cell, end_row, &row);
		csv_parse(&parser, "\n", 1, take_cell, end_row, &row);
	} while (!row.is_complete && multiline && lines->rest);
	*unclosed = !row.is_complete;
	csv_fini(&parser, take_cell, end_row, &row);
	csv_free(&parser);
	return row.cells;
}
