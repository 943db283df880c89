#pragma once

/* Rows of CSV, by libcsv. */

#include "base/text_file.h"

/*
 * The cells of the next row, without blanks at either end, or NULL at the end. With `multiline`, a
 * quoted cell may span lines; `*unclosed` tells that the text ended inside one.
 */
GPtrArray *csv_next_row(struct lines *lines, char separator, bool multiline, bool *unclosed);

/* "" for a column that the row, or the whole table (-1), does not have. */
static inline const char *cell_at(const GPtrArray *row, int column)
{
	return column >= 0 && (guint)column < row->len ? row->pdata[column] : "";
}
