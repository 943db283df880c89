#pragma once

/* The text that stands for the value of a workbook's cell. */

#include "base/label.h"

#include <stdbool.h>

enum number_style {
	STYLE_NUMBER,
	STYLE_DATE,
	STYLE_MONTH_AND_YEAR
};

enum number_style style_of_builtin_format(unsigned id);
enum number_style style_of_format(const char *code);
struct label xlsx_number_label(const char *value, enum number_style style, bool counts_from_1904);
/* Without blanks at either end, no-break spaces and escaped control characters. Free it. */
char *xlsx_plain_text(const char *text);
