#pragma once

/*
 * The one copy of this text, which lives as long as the program; NULL for NULL. For the main
 * thread. Unlike g_intern_string(), it leaks no table as it grows.
 */
const char *intern_text(const char *text);
