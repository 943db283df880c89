#pragma once

/* The user's screen. */

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct text_style {
	unsigned width;
	unsigned height; /* lines to fit into; 0 lists everything */
	bool colour;
};

struct text_style terminal_style(FILE *stream);

/*
 * On standard error: one line that rewrites itself on a terminal, and a line now and then in a log.
 */
void progress_show(const char *format, ...) G_GNUC_PRINTF(1, 2);
void progress_end(void);
void progress_set_quiet(bool quiet);
bool progress_is_quiet(void);
