#pragma once

#include <stddef.h>

/*
 * Valid UTF-8 with no control characters and no blanks at either end, from bytes that end at
 * `length` or a NUL. Whatever is neither becomes "\xNN", so that different names stay different.
 */
char *printable_text(const char *bytes, size_t length);
