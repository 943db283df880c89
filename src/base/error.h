#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets `error` to a sentence for the user and returns false, for `return fail(...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
