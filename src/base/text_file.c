#include "base/text_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static bool check_block(const char *block, size_t length, const char *path, unsigned *line,
			size_t *line_length, GError **error)
{
	for (const char *byte = block; byte < block + length; byte++) {
		size_t run = strcspn(byte, "\n\r");

		byte += run;
		*line_length += run;
		if (*line_length > MAX_LINE_BYTES)
			return fail(error, "%s:%u: the line is longer than the limit of %u KiB",
				    path, *line, MAX_LINE_BYTES >> 10);
		if (byte == block + length)
			break;
		if (!*byte)
			return fail(error,
				    "%s:%u: this is not plain text; if it is UTF-16 or a "
				    "spreadsheet, save it as UTF-8 text or CSV",
				    path, *line);
		*line += *byte == '\n';
		*line_length = 0;
	}
	return true;
}

static bool read_all(FILE *file, const char *path, size_t max_bytes, GString *text, GError **error)
{
	struct stat status;
	char block[(1 << 16) + 1];
	size_t length, line_length = 0;
	unsigned line = 1;
	bool too_large = !fstat(fileno(file), &status) && (size_t)status.st_size > max_bytes;

	while (!too_large && (length = fread(block, 1, sizeof(block) - 1, file)) > 0) {
		block[length] = '\0';
		if (!check_block(block, length, path, &line, &line_length, error))
			return false;
		g_string_append_len(text, block, (gssize)length);
		too_large = text->len > max_bytes;
	}
	if (too_large)
		return fail(error, "%s is larger than the limit of %zu MiB", path, max_bytes >> 20);
	return !ferror(file) || fail(error, "cannot read %s: %s", path, g_strerror(errno));
}

static void make_plain(char *text)
{
	char *out = text + strcspn(text, (char[]){ '\r', *BYTE_ORDER_MARK, *NO_BREAK_SPACE, '\0' });

	for (const char *in = out; *in; in++) {
		if (*in == '\r') {
			size_t length = strspn(in, "\r");
			/* Terminal logs end lines in several returns and a newline. */
			size_t count = in[length] == '\n' ? 1 : length;

			out = (char *)memset(out, '\n', count) + count;
			in += length - (in[length] != '\n');
		} else if (*in == *BYTE_ORDER_MARK && !strncmp(in, BYTE_ORDER_MARK, 3)) {
			in += 2;
		} else if (*in == *NO_BREAK_SPACE && !strncmp(in, NO_BREAK_SPACE, 2)) {
			in++;
			*out++ = ' ';
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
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
	make_plain(text->str);
	return g_string_free(text, !done);
}

char *lines_next(struct lines *lines)
{
	if (!lines->rest || !*lines->rest)
		return NULL;

	/* g_strstrip() would pass over each line three more times, and tables have millions. */
	char *line = lines->rest, *end = strchrnul(line, '\n');

	lines->number++;
	lines->rest = *end ? end + 1 : NULL;
	while (end > line && g_ascii_isspace(end[-1]))
		end--;
	*end = '\0';
	while (g_ascii_isspace(*line))
		line++;
	return line;
}

GRegex *pattern_new(const char *text)
{
	return g_regex_new(text,
			   G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_OPTIMIZE, 0,
			   NULL);
}

char **pattern_match(const GRegex *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, text, 0, &match))
		return NULL;

	int count = g_regex_get_capture_count(pattern) + 1;
	char **groups = g_new0(char *, count + 1);

	for (int i = 0; i < count; i++) {
		groups[i] = g_match_info_fetch(match, i);
		if (!groups[i])
			groups[i] = g_strdup("");
	}
	return groups;
}

unsigned digits_value(const char *digits)
{
	return MIN(g_ascii_strtoull(digits, NULL, 10), UINT_MAX);
}

guint64 hex_value(const char *digits)
{
	return g_ascii_strtoull(digits, NULL, 16);
}
