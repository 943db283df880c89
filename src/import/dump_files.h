#pragma once

/* The texts in what --from names: a file, a pipe, a folder or an archive. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct dump_file {
	char *name; /* for messages */
	char *text;
	int64_t time_us; /* when it was last written, or 0 */
	const struct dump_format *format; /* NULL if ibvet knows none that fits */
};

/* An empty array that owns its struct dump_file. */
GPtrArray *dump_files_new(void);
/*
 * Appends the text at `path`, which messages call `name`. Of a folder or an archive it appends the
 * files that add to a topology, and last the topology that tells most. Nothing is written to disk.
 */
bool dump_files_read(GPtrArray *files, const char *path, const char *name, GError **error);
