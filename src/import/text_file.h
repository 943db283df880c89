#pragma once

#include <glib.h>

enum {
	MAX_SETTINGS_BYTES = 16 << 20
}; /* for rules, name maps and key files */

/* The text of a file or pipe, without a byte order mark. Free it. */
char *text_file_read(const char *path, size_t max_bytes, GError **error);
