#include "import/text_file.h"

#include "fabric/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool read_all(FILE *file, const char *path, size_t max_bytes, GString *text, GError **error)
{
	struct stat status;
	char block[1 << 16];
	size_t length;
	bool too_large = !fstat(fileno(file), &status) && (size_t)status.st_size > max_bytes;

	while (!too_large && (length = fread(block, 1, sizeof(block), file)) > 0) {
		if (memchr(block, '\0', length))
			return fail(error,
				    "%s is not plain text; if it is UTF-16, save it as UTF-8",
				    path);
		g_string_append_len(text, block, (gssize)length);
		too_large = text->len > max_bytes;
	}
	if (too_large)
		return fail(error, "%s is larger than the limit of %zu MiB", path, max_bytes >> 20);
	return !ferror(file) || fail(error, "cannot read %s: %s", path, g_strerror(errno));
}

char *text_file_read(const char *path, size_t max_bytes, GError **error)
{
	FILE *file = fopen(path, "re");

	if (!file) {
		fail(error, "cannot read %s: %s", path, g_strerror(errno));
		return NULL;
	}

	GString *text = g_string_new(NULL);
	bool done = read_all(file, path, max_bytes, text, error);

	fclose(file);
	if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
		g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
	return g_string_free(text, !done);
}
