/* Prometheus wants all series of a family in one block, under one heading. */
#include "report/metrics.h"

#include <string.h>

static const char *after_line(const char *line, const char *end)
{
	const char *newline = memchr(line, '\n', end - line);

	return newline ? newline + 1 : end;
}

/* A block is a line of help, a line with the type, and the series. Returns where the next begins.
 */
static const char *add_block(GHashTable *by_heading, GPtrArray *families, const char *block,
			     const char *end)
{
	const char *series = after_line(after_line(block, end), end), *next = series;
	g_autofree char *heading = g_strndup(block, series - block);
	GString *family = g_hash_table_lookup(by_heading, heading);

	if (!family) {
		family = g_string_new(heading);
		g_hash_table_insert(by_heading, g_steal_pointer(&heading), family);
		g_ptr_array_add(families, family);
	}
	while (next < end && *next != '#')
		next = after_line(next, end);
	g_string_append_len(family, series, next - series);
	return next;
}

GBytes *metrics_merge(const GPtrArray *texts)
{
	if (texts->len == 1)
		return g_bytes_ref(texts->pdata[0]);

	g_autoptr(GHashTable) by_heading =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) families = g_ptr_array_new();
	GString *merged = g_string_new(NULL);

	for_each_item(GBytes, texts, text) {
		size_t size;
		const char *block = g_bytes_get_data(text, &size), *end = block + size;

		while (block < end)
			block = add_block(by_heading, families, block, end);
	}
	for_each_item(GString, families, family) {
		g_string_append_len(merged, family->str, (gssize)family->len);
		g_string_free(family, true);
	}
	return g_string_free_to_bytes(merged);
}
