#include "base/text_file.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
	BLOCK_BYTES = 1 << 16
};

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

bool fail_too_large(const char *path, size_t max_bytes, GError **error)
{
	return fail(error, "%s is larger than the limit of %zu MiB", path, max_bytes >> 20);
}

/* Makes room for `needed` bytes. A small archive can hold more text than there is memory for. */
static bool grow(char **text, size_t *size, size_t needed, const char *path, GError **error)
{
	if (needed <= *size)
		return true;

	char *larger = g_try_realloc(*text, *size = MAX(needed, *size + *size / 2));

	if (!larger)
		return fail(error, "there is not enough memory to read %s", path);
	*text = larger;
	return true;
}

char *text_stream_read(block_reader *read, void *source, const char *path, size_t least_bytes,
		       size_t max_bytes, GError **error)
{
	g_autofree char *text = NULL;
	size_t size = 0, used = 0, line_length = 0;
	unsigned line = 1;

	while (MAX(used, least_bytes) <= max_bytes) {
		if (!grow(&text, &size, used + BLOCK_BYTES + 1, path, error))
			return NULL;

		gssize length = read(source, text + used, BLOCK_BYTES, error);

		if (length < 0)
			return NULL;
		text[used + length] = '\0';
		if (!length) {
			text_make_plain(text);
			return g_realloc(g_steal_pointer(&text), used + 1);
		}
		if (!check_block(text + used, length, path, &line, &line_length, error))
			return NULL;
		used += length;
	}
	fail_too_large(path, max_bytes, error);
	return NULL;
}

void text_make_plain(char *text)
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

void text_drop_colours(char *text)
{
	char *out = strchrnul(text, '\033');

	for (const char *in = out; *in; in++) {
		size_t length =
			in[0] == '\033' && in[1] == '[' ? 2 + strspn(in + 2, "0123456789;?") : 0;

		if (length && g_ascii_isalpha(in[length]))
			in += length;
		else
			*out++ = *in;
	}
	*out = '\0';
}

struct open_file {
	FILE *stream;
	const char *path;
};

static gssize read_from_file(void *source, char *block, size_t size, GError **error)
{
	const struct open_file *file = source;
	size_t length = fread(block, 1, size, file->stream);

	if (!ferror(file->stream))
		return (gssize)length;
	fail(error, "cannot read %s: %s", file->path, g_strerror(errno));
	return -1;
}

char *text_file_read(const char *path, size_t max_bytes, GError **error)
{
	FILE *file = fopen(path, "re");

	if (!file) {
		fail(error, "cannot read %s: %s", path, g_strerror(errno));
		return NULL;
	}

	struct stat status;
	char *text = text_stream_read(read_from_file, &(struct open_file){ file, path }, path,
				      fstat(fileno(file), &status) ? 0 : status.st_size, max_bytes,
				      error);

	fclose(file);
	return text;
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
