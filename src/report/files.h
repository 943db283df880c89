#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes the content of the file with this name. `out` is a new, seekable file. */
typedef void file_writer(FILE *out, const char *name, const void *context);

/*
 * Writes the files under temporary names, and only when all are whole gives them their own. The
 * list ends with NULL. Only one process may write to a folder at a time.
 */
bool replace_files(const char *folder, const char *const *names, file_writer *write,
		   const void *context, GError **error);
