#pragma once

#include "report/table.h"

/* A file's content comes from one of these two. */
struct report_file {
	const char *name;
	void (*write)(FILE *out, const struct report *report);
	const struct table *csv;
};

/*
 * Writes the files under temporary names, and only when all are whole gives them their own. The
 * list ends with a NULL name. Only one process may write to a folder at a time.
 */
bool write_files(const char *folder, const struct report_file *files, const struct report *report,
		 GError **error);
