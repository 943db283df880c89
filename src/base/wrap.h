#pragma once

#include <glib.h>

/*
 * Appends `text` and a newline, broken between words to fit `width`. The text starts `column`
 * characters into its line, and further lines are indented by `indent`.
 */
void append_wrapped(GString *out, const char *text, unsigned column, unsigned indent,
		    unsigned width);
