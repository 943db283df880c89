#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
	MAX_SETTINGS_BYTES = 16 << 20, /* for rules, name maps and key files */
	MAX_DUMP_BYTES = 1 << 30, /* for dumps and plans */
	MAX_LINE_BYTES = 64 << 10,
};

/*
 * The text of a file or pipe, without what editors and terminals add: every line ends in a plain
 * newline, and there is no byte order mark or no-break space. Free it.
 */
char *text_file_read(const char *path, size_t max_bytes, GError **error);

/* Fills a block and returns its length: 0 at the end, and -1 after setting `error`. */
typedef gssize block_reader(void *source, char *block, size_t size, GError **error);
/* Like text_file_read(), from any source. One that is known to be too large is not read at all. */
char *text_stream_read(block_reader *read, void *source, const char *path, size_t least_bytes,
		       size_t max_bytes, GError **error);
bool fail_too_large(const char *path, size_t max_bytes, GError **error);
/* Removes what editors and terminals add, as those two functions do. */
void text_make_plain(char *text);
/* Removes the colours that a terminal's log keeps of its prompts. */
void text_drop_colours(char *text);

/* Walks a text line by line, cutting it up as it goes. */
struct lines {
	char *rest;
	unsigned number; /* of the line last returned, from 1 */
};

/* The next line without blanks at either end, or NULL. */
char *lines_next(struct lines *lines);

/*
 * Whether the line last returned ended the text without a newline, as a file that is cut short
 * does.
 */
static inline bool lines_broke_off(const struct lines *lines)
{
	return !lines->rest;
}

/* A regular expression for bytes in any letter case, compiled on first use. */
#define PATTERN(text)                                        \
	({                                                   \
		static GRegex *regex;                        \
		regex ? regex : (regex = pattern_new(text)); \
	})

GRegex *pattern_new(const char *text);
/*
 * NULL, or the whole match and then every group, "" where one took no part. Free with g_strfreev().
 */
char **pattern_match(const GRegex *pattern, const char *text);
/* For digits that a pattern has matched; a number too large gives the maximum. */
unsigned digits_value(const char *digits);
guint64 hex_value(const char *digits);
