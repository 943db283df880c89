#pragma once

/* Rows of CSV, by libcsv. */

#include "base/text_file.h"

/*
 * Returns the cells of the next row without blanks at either end, or NULL at the end of the text.
 * The caller frees the array. With `multiline`, a quoted cell may span lines; `*unclosed` is set if
 * the text ended inside one.
 */
GPtrArray *csv_next_row(struct lines *lines, char separator, bool multiline, bool *unclosed);

/* Returns a cell, or "" if the row is too short or `column` is -1. */
static inline const char *cell_at(const GPtrArray *row, int column)
{
	return column >= 0 && (guint)column < row->len ? row->pdata[column] : "";
}
