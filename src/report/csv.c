#include "report/table.h"

#include <csv.h>
#include <inttypes.h>
#include <string.h>

struct csv_output {
	struct row row;
	FILE *out;
};

static void write_text(FILE *out, const char *text)
{
	/* A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. */
	g_autofree char *guarded =
		*text && strchr("=+-@", *text) ? g_strconcat("'", text, NULL) : NULL;

	if (guarded)
		text = guarded;
	if (strpbrk(text, ",;\""))
		csv_fwrite(out, text, strlen(text));
	else
		fputs_unlocked(text, out);
}

static void write_row(struct row *row)
{
	FILE *out = ((struct csv_output *)row)->out;

	for (unsigned i = 0; i < row->count; i++) {
		const struct cell *cell = &row->cells[i];

		if (i)
			putc_unlocked(',', out);
		if (cell->type == CELL_TEXT)
			write_text(out, cell->text);
		else if (cell->type == CELL_REAL)
			fputs_unlocked(real_label(cell->real).text, out);
		else if (cell->type == CELL_INTEGER && !cell->integer)
			putc_unlocked('0', out); /* most cells, and much faster */
		else if (cell->type == CELL_INTEGER)
			fprintf(out, "%" PRId64, cell->integer);
	}
	putc_unlocked('\n', out);
}

void table_write_csv_rows(FILE *out, const struct table *table, const void *source)
{
	struct csv_output output = { .row.emit = write_row, .out = out };

	table->rows(source, &output.row);
}

void table_write_csv(FILE *out, const struct table *table, const void *source)
{
	fprintf(out, "%s\n", table->columns);
	table_write_csv_rows(out, table, source);
}
