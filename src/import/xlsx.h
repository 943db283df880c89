#pragma once

/* Excel's workbooks: SpreadsheetML of ECMA-376, part 1, section 18. */

#include "base/workbook.h"

bool file_is_xlsx(const char *path);
/*
 * Returns every sheet, with the cells that are merged downwards filled in, or NULL. A date is
 * written "2024-01-17", or "Jan-33" if it is shown without a day. Hidden sheets have no rows.
 */
struct workbook *xlsx_read(const char *path, GError **error);
