#include "base/printable.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

static bool is_printable(gunichar character)
{
	if (!g_unichar_validate(character))
		return false;
	switch (g_unichar_type(character)) {
	case G_UNICODE_CONTROL:
	case G_UNICODE_FORMAT: /* includes the marks that reverse a terminal's text */
	case G_UNICODE_LINE_SEPARATOR:
	case G_UNICODE_PARAGRAPH_SEPARATOR:
		return false;
	default:
		return true;
	}
}

char *printable_text(const char *bytes, size_t length)
{
	const char *end = bytes + strnlen(bytes, length);
	GString *text = g_string_sized_new(end - bytes);

	while (bytes < end && g_ascii_isspace(*bytes))
		bytes++;
	while (bytes < end && g_ascii_isspace(end[-1]))
		end--;
	while (bytes < end) {
		gunichar character = g_utf8_get_char_validated(bytes, end - bytes);

		if (is_printable(character)) {
			g_string_append_unichar(text, character);
			bytes = g_utf8_next_char(bytes);
		} else {
			g_string_append_printf(text, "\\x%02x", (unsigned char)*bytes++);
		}
	}
	return g_string_free(text, false);
}
