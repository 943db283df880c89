#include "base/json_writer.h"

static void new_line(const struct json_writer *writer)
{
	if (!writer->on_one_line)
		fprintf(writer->out, "\n%*s", 2 * writer->depth, "");
}

static void begin_value(struct json_writer *writer, const char *key)
{
	if (writer->needs_comma)
		fputc(',', writer->out);
	if (writer->depth)
		new_line(writer);
	if (key)
		fprintf(writer->out, writer->on_one_line ? "\"%s\":" : "\"%s\": ", key);
	writer->needs_comma = true;
}

static void begin(struct json_writer *writer, const char *key, char bracket)
{
	begin_value(writer, key);
	fputc(bracket, writer->out);
	writer->depth++;
	writer->needs_comma = false;
}

static void end(struct json_writer *writer, char bracket)
{
	writer->depth--;
	if (writer->needs_comma)
		new_line(writer);
	fputc(bracket, writer->out);
	writer->needs_comma = writer->depth;
	if (!writer->depth)
		fputc('\n', writer->out);
}

void json_begin_object(struct json_writer *writer, const char *key)
{
	begin(writer, key, '{');
}

void json_end_object(struct json_writer *writer)
{
	end(writer, '}');
}

void json_begin_array(struct json_writer *writer, const char *key)
{
	begin(writer, key, '[');
}

void json_end_array(struct json_writer *writer)
{
	end(writer, ']');
}

static const char *text_of(const struct json_writer *writer, json_object *value, int layout)
{
	return json_object_to_json_string_ext(
		value, JSON_C_TO_STRING_NOSLASHESCAPE |
			       (writer->on_one_line ? 0 : JSON_C_TO_STRING_SPACED | layout));
}

void json_put_members(struct json_writer *writer, json_object *object)
{
	json_object_object_foreach(object, key, value) {
		g_auto(GStrv) lines =
			g_strsplit(text_of(writer, value, JSON_C_TO_STRING_PRETTY), "\n", -1);

		begin_value(writer, key);
		for (char **line = lines; *line; line++) {
			if (line > lines)
				new_line(writer);
			fputs(*line, writer->out);
		}
	}
	json_object_put(object);
}

void json_put_entry(struct json_writer *writer, json_object *entry)
{
	begin_value(writer, NULL);
	fputs(text_of(writer, entry, 0), writer->out);
	json_object_put(entry);
}
