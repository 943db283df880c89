#include "base/workbook.h"

#include "base/error.h"
#include "base/label.h"

#include <string.h>

static void sheet_free(void *data)
{
	struct sheet *sheet = data;

	for (guint i = 0; i < sheet->rows->len; i++)
		g_free(sheet_row_at(sheet, i)->cells);
	g_array_unref(sheet->rows);
	g_free(sheet);
}

struct workbook *workbook_new(const char *path)
{
	struct workbook *book = g_new0(struct workbook, 1);

	book->sheets = g_ptr_array_new_with_free_func(sheet_free);
	book->texts = g_string_chunk_new(1 << 16);
	book->path = g_string_chunk_insert(book->texts, path);
	return book;
}

void workbook_free(struct workbook *book)
{
	if (!book)
		return;
	g_ptr_array_unref(book->sheets);
	g_string_chunk_free(book->texts);
	g_free(book);
}

struct sheet *workbook_add_sheet(struct workbook *book, const char *name)
{
	struct sheet *sheet = g_new(struct sheet, 1);

	*sheet = (struct sheet){ .path = book->path,
				 .name = name ? workbook_keep(book, name) : NULL,
				 .rows = g_array_new(false, true, sizeof(struct sheet_row)) };
	g_ptr_array_add(book->sheets, sheet);
	return sheet;
}

const char *workbook_keep(struct workbook *book, const char *text)
{
	/* East Asian keyboards type full-width digits and letters. */
	bool is_wide = (strstr(text, "\xef\xbc") || strstr(text, "\xef\xbd")) &&
		       g_utf8_validate(text, -1, NULL);
	g_autofree char *plain = is_wide ? g_utf8_normalize(text, -1, G_NORMALIZE_NFKC) : NULL;

	text = plain ?: text;
	book->bytes += strlen(text) + 1;
	return *text ? g_string_chunk_insert(book->texts, text) : "";
}

void workbook_add_row(struct workbook *book, struct sheet *sheet, unsigned number,
		      const GPtrArray *cells)
{
	struct sheet_row row = { .count = MIN(cells->len, MAX_SHEET_COLUMNS), .number = number };
	bool is_empty = true;

	for (unsigned i = 0; i < row.count && is_empty; i++)
		is_empty = !*(const char *)cells->pdata[i];
	if (is_empty)
		return;
	row.cells = g_memdup2(cells->pdata, row.count * sizeof(*row.cells));
	g_array_append_val(sheet->rows, row);
	book->bytes += row.count * sizeof(*row.cells);
	book->row_count++;
}

static guint first_row_from(const struct sheet *sheet, unsigned number)
{
	guint low = 0, high = sheet->rows->len;

	while (low < high) {
		guint middle = (low + high) / 2;

		if (sheet_row_at(sheet, middle)->number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void workbook_fill_down(struct workbook *book, struct sheet *sheet, struct cell_range range)
{
	guint top = first_row_from(sheet, range.first_row);

	if (top == sheet->rows->len || sheet_row_at(sheet, top)->number != range.first_row ||
	    range.column >= sheet_row_at(sheet, top)->count)
		return;
	for (guint i = top + 1;
	     i < sheet->rows->len && sheet_row_at(sheet, i)->number <= range.last_row; i++) {
		struct sheet_row *row = sheet_row_at(sheet, i);
		unsigned count = MAX(row->count, range.column + 1);

		/* Every cell counts, or ranges that overlap could take any time. */
		book->bytes += (count - row->count + 1) * sizeof(*row->cells);
		if (book->bytes > MAX_WORKBOOK_BYTES)
			return;
		row->cells = g_renew(const char *, row->cells, count);
		while (row->count < count)
			row->cells[row->count++] = "";
		row->cells[range.column] = sheet_row_at(sheet, top)->cells[range.column];
	}
}

bool workbook_is_within_limits(const struct workbook *book, GError **error)
{
	if (book->row_count > MAX_WORKBOOK_ROWS)
		return fail(error, "%s has more than the limit of %s rows", book->path,
			    count_label(MAX_WORKBOOK_ROWS).text);
	if (book->sheets->len > MAX_WORKBOOK_SHEETS)
		return fail(error, "%s has more than the limit of %s sheets", book->path,
			    count_label(MAX_WORKBOOK_SHEETS).text);
	return book->bytes <= MAX_WORKBOOK_BYTES ||
	       fail(error, "%s has more in its cells than the limit of %u MiB", book->path,
		    MAX_WORKBOOK_BYTES >> 20);
}

char *sheet_origin(const struct sheet *sheet)
{
	return sheet->name ? g_strdup_printf("%s, sheet '%.64s'", sheet->path, sheet->name)
			   : g_strdup(sheet->path);
}

char *sheet_row_origin(const struct sheet *sheet, const struct sheet_row *row)
{
	g_autofree char *origin = sheet_origin(sheet);

	return g_strdup_printf("%s%s%u", origin, sheet->name ? ", row " : ":", row->number);
}
