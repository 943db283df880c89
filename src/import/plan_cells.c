/* What a single cell of a plan names. */
#include "import/plan_sheets.h"

#include "import/readers.h"

#include <string.h>

enum {
	LONGEST_NAME = 200
};

const char *plan_cell(const struct sheet_row *row, int column)
{
	const char *text = sheet_cell(row, column);

	return text + (*text == '\'');
}

bool parse_plan_guid(const char *text, uint64_t *guid)
{
	g_auto(GStrv) groups =
		pattern_match(PATTERN("^(?:0x([[:xdigit:]]{1,16})|([[:xdigit:]]{16}))$"), text);

	*guid = groups ? hex_value(groups[0]) : 0;
	return groups != NULL;
}

uint32_t find_plan_device(const struct sheet_reader *reader, const char *text)
{
	uint64_t guid;

	if (!*text || strlen(text) > LONGEST_NAME)
		return NONE;
	if (parse_plan_guid(text, &guid))
		return directory_find_guid(reader->directory, guid);
	return directory_find_name(reader->directory, &(struct plan_end){ .system = text });
}

static char *split_after_known_device(const struct sheet_reader *reader, const char *cell,
				      const char **port)
{
	static const char separators[] = "-:/_# ";

	for (size_t length = MIN(strlen(cell), LONGEST_NAME); length; length--) {
		if (!cell[length] || !strchr(separators, cell[length]) ||
		    strchr(separators, cell[length - 1]))
			continue;

		g_autofree char *device = g_strndup(cell, length);

		*port = cell + length + strspn(cell + length, separators);
		if (find_plan_device(reader, device) != NONE &&
		    parse_plan_port(reader->plan, *port, &(struct plan_end){ 0 }))
			return g_steal_pointer(&device);
	}
	return NULL;
}

char *split_device_and_port(const struct sheet_reader *reader, const char *cell, const char **port)
{
	char *device = split_after_known_device(reader, cell, port);

	if (device)
		return device;

	/* A device that is missing must still be read, to be reported. */
	g_auto(GStrv) groups = strlen(cell) <= LONGEST_NAME
				       ? pattern_match(PATTERN("^(?|(.+?)[-:/ ]+((?:HCA-|port "
							       ")\\d+)|(.+?)\\s*[-: ]\\s*([^-: ]+)|"
							       "(.+?)[/_#](.+))\\z"),
						       cell)
				       : NULL;

	*port = cell + strlen(cell) - (groups ? strlen(groups[2]) : 0);
	return g_strdup(groups ? groups[1] : cell);
}
