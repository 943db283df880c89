#include "base/intern.h"

#include <glib.h>

const char *intern_text(const char *text)
{
	static GStringChunk *texts;

	if (!texts)
		texts = g_string_chunk_new(4096);
	return text ? g_string_chunk_insert_const(texts, text) : NULL;
}
