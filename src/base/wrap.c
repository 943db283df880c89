#include "base/wrap.h"

#include <stdbool.h>
#include <string.h>

void append_wrapped(GString *out, const char *text, unsigned column, unsigned indent,
		    unsigned width)
{
	for (bool first = true; *text; first = false) {
		size_t blanks = strspn(text, " "), bytes = strcspn(text + blanks, " ");
		unsigned length = g_utf8_strlen(text + blanks, (gssize)bytes);

		if (!first && column + blanks + length > width) {
			g_string_append_printf(out, "\n%*s", indent, "");
			column = indent;
			text += blanks;
			blanks = 0;
		}
		g_string_append_len(out, text, (gssize)(blanks + bytes));
		column += blanks + length;
		text += blanks + bytes;
	}
	g_string_append_c(out, '\n');
}
