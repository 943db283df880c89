#pragma once

/* A probe's part of the verdict. */

#include "report/table.h"

/* What was run, and a line for each test and size. */
void append_probe_summary(GString *text, const struct run *run, struct text_style style);
/* Who reached what with whom: for every rail or, to fit a screen, for the worst. */
void append_probe_matrices(GString *text, const struct run *run, struct text_style style);
/* The summary's part on links. */
void append_probed_links(GString *text, const struct run *run, struct text_style style);

/* An empty line, and then these columns. */
void append_table(GString *text, const struct table *table, const void *source,
		  const char *columns);
