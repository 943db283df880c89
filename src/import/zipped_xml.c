#include "import/zipped_xml.h"

#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum {
	BLOCK_BYTES = 1 << 16,
	/* GMarkup keeps a whole tag or text in memory, and the names of all open elements. */
	MAX_BYTES_BETWEEN_TAGS = 256 << 10,
	MAX_DEPTH = 64,
};

struct xml_stream {
	const char *path;
	struct archive *zip;
	const struct xml_handler *handler;
	void *data;
	GString *text;
	size_t unpacked, since_tag;
	unsigned depth;
};

static const char *without_prefix(const char *name)
{
	const char *colon = strchr(name, ':');

	return colon ? colon + 1 : name;
}

const char *xml_attribute(const char **keys, const char **values, const char *key)
{
	for (; *keys; keys++, values++)
		if (!strcmp(without_prefix(*keys), key))
			return *values;
	return "";
}

static void on_start(GMarkupParseContext *context, const char *name, const char **keys,
		     const char **values, void *data, GError **error)
{
	struct xml_stream *stream = data;

	stream->since_tag = 0;
	g_string_truncate(stream->text, 0);
	if (++stream->depth > MAX_DEPTH)
		fail(error, "%s is damaged: its XML is nested too deeply", stream->path);
	else
		stream->handler->start(stream->data, without_prefix(name), keys, values);
}

static void on_end(GMarkupParseContext *context, const char *name, void *data, GError **error)
{
	struct xml_stream *stream = data;

	stream->depth--;
	stream->handler->end(stream->data, without_prefix(name), stream->text->str, error);
	g_string_truncate(stream->text, 0);
}

static void on_text(GMarkupParseContext *context, const char *text, gsize length, void *data,
		    GError **error)
{
	g_string_append_len(((struct xml_stream *)data)->text, text, (gssize)length);
}

static bool fail_unzipping(const struct xml_stream *stream, GError **error)
{
	return fail(error, "%s is damaged or cut short: %s", stream->path,
		    archive_error_string(stream->zip) ?: "it cannot be unpacked");
}

static bool fits(const struct xml_stream *stream, size_t more, GError **error)
{
	return more <= MAX_UNPACKED_XML_BYTES - stream->unpacked ||
	       fail(error, "%s unpacks to more than the limit of %u MiB", stream->path,
		    MAX_UNPACKED_XML_BYTES >> 20);
}

static bool parse_member(struct xml_stream *stream, GError **error)
{
	static const GMarkupParser parser = { on_start, on_end, on_text, NULL, NULL };
	g_autoptr(GMarkupParseContext) context =
		g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, stream, NULL);
	char block[BLOCK_BYTES];
	la_ssize_t length;

	for (bool is_first = true;
	     (length = archive_read_data(stream->zip, block, sizeof(block))) > 0;
	     is_first = false) {
		int mark = is_first && length >= 3 && !memcmp(block, "\xef\xbb\xbf", 3) ? 3 : 0;

		if (!fits(stream, length, error))
			return false;
		stream->unpacked += length;
		stream->since_tag += length;
		if (stream->since_tag > MAX_BYTES_BETWEEN_TAGS)
			return fail(error, "%s has a text longer than the limit of %u KiB",
				    stream->path, MAX_BYTES_BETWEEN_TAGS >> 10);
		if (memchr(block, '\0', length))
			return fail(error, "%s is damaged: its XML is not UTF-8", stream->path);
		if (!g_markup_parse_context_parse(context, block + mark, length - mark, error))
			return false;
	}
	return length ? fail_unzipping(stream, error)
		      : g_markup_parse_context_end_parse(context, error);
}

static bool read_members(struct xml_stream *stream, xml_chooser *choose, GError **error)
{
	struct archive_entry *entry;
	int status;

	archive_read_support_format_zip_seekable(stream->zip);
	if (archive_read_open_filename(stream->zip, stream->path, BLOCK_BYTES) != ARCHIVE_OK)
		return fail_unzipping(stream, error);
	/* A warning is about a member's name, which the locale cannot spell. */
	while ((status = archive_read_next_header(stream->zip, &entry)) == ARCHIVE_OK ||
	       status == ARCHIVE_WARN) {
		stream->handler = choose(stream->data, archive_entry_pathname(entry) ?: "");
		if (stream->handler && !(fits(stream, archive_entry_size(entry), error) &&
					 parse_member(stream, error)))
			return false;
	}
	return status == ARCHIVE_EOF || fail_unzipping(stream, error);
}

bool zipped_xml_read(const char *path, xml_chooser *choose, void *data, GError **error)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct xml_stream stream = {
		.path = path, .zip = archive_read_new(), .data = data, .text = text
	};
	bool done = read_members(&stream, choose, error);

	if (error && *error && (*error)->domain == G_MARKUP_ERROR)
		g_prefix_error(error, "%s is damaged: ", path);
	archive_read_free(stream.zip);
	return done;
}
