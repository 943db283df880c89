#include "import/plan_columns.h"

#include "import/csv_rows.h"

#include <string.h>

enum {
	NO_SIDE = -1
};

/* A heading is one of these, in any case and spacing, perhaps with a word for a side before or
 * after it. */
static const char *const field_words[FIELD_COUNT] = {
	/* The first that a side has wins: ibvet's own links.csv has both "name" and "node". */
	[FIELD_DEVICE] = "name|devicename|hostname|nodename|switchname|device|description|nodedesc|"
			 "system|switch|host|server|node|",
	[FIELD_PORT] =
		"port|portnumber|portnum|portno|deviceport|switchport|hostport|interface|hcaport",
	[FIELD_GUID] = "guid|nodeguid|portguid",
	[FIELD_RACK] = "rack|rackno|racknumber|cabinet",
	[FIELD_LOCATION] = "location|devicelocation|position",
	[FIELD_SPEED] = "speed|linkspeed|rate|linkrate|speedgbps|speedgbs",
	[FIELD_WIDTH] = "width|linkwidth|lanes",
	[FIELD_LABEL] = "label|cablelabel|cableid|cable|cableno|cablenumber|tag",
	[FIELD_TYPE] = "linktype",
	[FIELD_INTERNAL] = "internal",
};

static const char *const side_words[2] = {
	"start|source|src|from|local|near|aside|sidea|aend|enda|a|1|host|server",
	"end|destination|dest|dst|to|remote|far|peer|neighbor|neighbour|target|bside|sideb|bend|"
	"endb|zside|zend|b|z|2|switch",
};

struct heading {
	int field, side;
	unsigned preference; /* the lower, the better */
};

static char *letters_and_digits(const char *text)
{
	GString *plain = g_string_new(NULL);

	if (!g_ascii_strncasecmp(text, "#Fields:", 8))
		text += 8;
	for (; *text; text++)
		if (g_ascii_isalnum(*text))
			g_string_append_c(plain, g_ascii_tolower(*text));
	return g_string_free(plain, false);
}

static bool is_pair(const char *text, const char *first, const char *second)
{
	return g_str_has_prefix(text, first) && !strcmp(text + strlen(first), second);
}

static int side_in(const char *text, const char *word)
{
	for (int side = 0; side < 2; side++) {
		g_auto(GStrv) sides = g_strsplit(side_words[side], "|", -1);

		for (char **each = sides; *each; each++)
			/* "From" alone is a device; "1" alone is not a heading. */
			if ((*word || (*each)[1]) &&
			    (is_pair(text, *each, word) || is_pair(text, word, *each)))
				return side;
	}
	return NO_SIDE;
}

static bool read_heading(const char *cell, struct heading *heading)
{
	g_autofree char *text = letters_and_digits(cell);

	for (int with_side = 0; *text && with_side < 2; with_side++)
		for (int field = 0; field < FIELD_COUNT; field++) {
			g_auto(GStrv) words = g_strsplit(field_words[field], "|", -1);

			for (unsigned i = 0; words[i]; i++) {
				*heading = (struct heading){ field, NO_SIDE, i };
				if (!with_side
					    ? !strcmp(text, words[i])
					    : strstr(text, words[i]) &&
						      (heading->side = side_in(text, words[i])) !=
							      NO_SIDE)
					return true;
			}
		}
	return false;
}

static bool mentions_two_ports(const GPtrArray *row)
{
	unsigned count = 0;

	for (guint i = 0; i < row->len; i++)
		count += strcasestr(cell_at(row, (int)i), "port") ||
			 strcasestr(cell_at(row, (int)i), "interface");
	return count >= 2;
}

bool find_plan_columns(const GPtrArray *row, struct plan_columns *columns)
{
	struct heading best[FIELD_COUNT][2], heading;

	memset(columns, 0xff, sizeof(*columns));
	if (!mentions_two_ports(row))
		return false;
	/* Headings that name their side choose first; the others then fill what is left, in order.
	 */
	for (int pass = 0; pass < 2; pass++)
		for (int column = 0; column < (int)row->len; column++) {
			if (!read_heading(cell_at(row, column), &heading) ||
			    (heading.side == NO_SIDE) != pass)
				continue;

			int *at = columns->at[heading.field];
			int side = heading.field >= FIELD_SPEED ? 0
				   : pass			? at[0] >= 0 && at[1] < 0
								: heading.side;

			if (at[side] < 0 ||
			    (heading.side == best[heading.field][side].side &&
			     heading.preference < best[heading.field][side].preference)) {
				at[side] = column;
				best[heading.field][side] = heading;
			}
		}
	for (int side = 0; side < 2; side++)
		if (columns->at[FIELD_PORT][side] < 0 ||
		    (columns->at[FIELD_DEVICE][side] < 0 && columns->at[FIELD_GUID][side] < 0))
			return false;
	return true;
}
