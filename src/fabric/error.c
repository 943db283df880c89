#include "fabric/error.h"

#include <string.h>

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error,
			  g_error_new_valist(g_quark_from_static_string("ibvet"), 0, format, args));
	va_end(args);
	return false;
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	g_autofree size_t *row = g_new(size_t, length + 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace =
				diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

char *suggestion(const char *word, const char *const *candidates, size_t count)
{
	enum {
		LONGEST_WORD = 200
	};
	size_t length = strlen(word), limit = MAX(2, length / 3) + 1;
	const char *nearest = NULL;

	for (size_t i = 0; i < count && length <= LONGEST_WORD; i++) {
		size_t distance = edit_distance(word, candidates[i]);

		if (distance < limit && distance < length) {
			limit = distance;
			nearest = candidates[i];
		}
	}
	return nearest ? g_strdup_printf(" (did you mean '%s'?)", nearest) : g_strdup("");
}
