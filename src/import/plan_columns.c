#include "import/plan_columns.h"

#include <string.h>

enum {
	NO_SIDE = -1,
	MAX_ROWS_BEFORE_HEADER = 200,
	LONGEST_HEADING = 100,
};

/*
 * A heading is one of these, in any case and spacing, perhaps with a word for a side before or
 * after it.
 */
static const char *const field_words[FIELD_COUNT] = {
	/* The first that a side has wins: ibvet's own links.csv has both "name" and "node". */
	[FIELD_DEVICE] = ("name|devicename|hostname|nodename|switchname|device|nodedesc|"
			  "system|switch|host|server|node||description"),
	[FIELD_PORT] =
		"port|portnumber|portnum|portno|deviceport|switchport|hostport|interface|hcaport",
	[FIELD_GUID] = "guid|nodeguid|portguid",
	[FIELD_RACK] = "rack|rackno|racknumber|cabinet",
	[FIELD_LOCATION] = "location|devicelocation|position|u|ru|unit",
	[FIELD_SPEED] = "speed|linkspeed|rate|linkrate|speedgbps|speedgbs",
	[FIELD_WIDTH] = "width|linkwidth|lanes",
	[FIELD_LABEL] = "label|cablelabel|cableid|cable|cableno|cablenumber|tag",
	[FIELD_TYPE] = "linktype|protocol",
	[FIELD_INTERNAL] = "internal",
};

static const char *const side_words[2] = {
	"start|source|src|from|local|near|aside|sidea|aend|enda|a|1",
	"end|destination|dest|dst|to|remote|far|peer|neighbor|neighbour|target|bside|sideb|bend|"
	"endb|zside|zend|b|z|2",
};

/* These tell the sides apart only in a table that has both, unlike "Switch,Port,Peer,Peer Port". */
static const char *const role_words[2] = { "host|server", "switch" };

/* Headings choose their side in this order. */
enum heading_rank {
	RANK_SIDED,
	RANK_DEVICE,
	RANK_DESCRIPTION, /* which may as well be the cable's */
	RANK_OTHER,
	RANK_COUNT
};

struct heading {
	int field, side, role;
	enum heading_rank rank;
	unsigned preference; /* the lower, the better */
};

static char *letters_and_digits(const char *text)
{
	GString *plain = g_string_new(NULL);

	if (!g_ascii_strncasecmp(text, "#Fields:", 8))
		text += 8;
	for (const char *end = text + strnlen(text, LONGEST_HEADING); text < end; text++)
		if (g_ascii_isalnum(*text))
			g_string_append_c(plain, g_ascii_tolower(*text));
	return g_string_free(plain, false);
}

static bool is_pair(const char *text, const char *first, const char *second)
{
	return g_str_has_prefix(text, first) && !strcmp(text + strlen(first), second);
}

static int side_in(const char *const words[2], const char *text, const char *word)
{
	for (int side = 0; side < 2 && strstr(text, word); side++) {
		g_auto(GStrv) sides = g_strsplit(words[side], "|", -1);

		for (char **each = sides; *each; each++)
			/* "From" alone is a device; "1" alone is not a heading. */
			if ((*word || (*each)[1]) &&
			    (is_pair(text, *each, word) || is_pair(text, word, *each)))
				return side;
	}
	return NO_SIDE;
}

static int role_in(const char *text)
{
	if (g_str_has_prefix(text, "host") || g_str_has_prefix(text, "server"))
		return 0;
	return g_str_has_prefix(text, "switch") ? 1 : NO_SIDE;
}

static enum heading_rank rank_of(int field, int side, const char *text)
{
	if (side != NO_SIDE)
		return RANK_SIDED;
	if (field != FIELD_DEVICE)
		return RANK_OTHER;
	return strcmp(text, "description") != 0 ? RANK_DEVICE : RANK_DESCRIPTION;
}

/* Its turn never comes if the cell is no heading that ibvet knows. */
static struct heading read_heading(const char *cell)
{
	g_autofree char *text = letters_and_digits(cell);

	for (int field = 0; *text && field < FIELD_COUNT; field++) {
		g_auto(GStrv) words = g_strsplit(field_words[field], "|", -1);

		for (unsigned i = 0; words[i]; i++) {
			int side = side_in(side_words, text, words[i]);

			if (side != NO_SIDE || !strcmp(text, words[i]) ||
			    side_in(role_words, text, words[i]) != NO_SIDE)
				return (struct heading){ field, side,
							 side == NO_SIDE ? role_in(text) : NO_SIDE,
							 rank_of(field, side, text), i };
		}
	}
	return (struct heading){ .role = NO_SIDE, .rank = RANK_COUNT };
}

static void give_roles_their_sides(struct heading *headings, guint count)
{
	bool has_device[2] = { false, false };

	for (guint i = 0; i < count; i++)
		if (headings[i].role != NO_SIDE && headings[i].field == FIELD_DEVICE)
			has_device[headings[i].role] = true;
	for (guint i = 0; i < count && has_device[0] && has_device[1]; i++)
		if (headings[i].role != NO_SIDE) {
			headings[i].side = headings[i].role;
			headings[i].rank = RANK_SIDED;
		}
}

/* A heading without a side takes what is left, starting with the end whose device comes first. */
static int side_for(const struct plan_columns *columns, const struct heading *heading)
{
	const int *devices = columns->at[FIELD_DEVICE], *at = columns->at[heading->field];
	int first = heading->rank == RANK_OTHER && devices[1] >= 0 && devices[1] < devices[0];

	if (heading->field >= FIELD_SPEED)
		return 0;
	if (heading->side != NO_SIDE)
		return heading->side;
	return first ^ (at[first] >= 0 && at[!first] < 0);
}

static unsigned count_port_words(const struct sheet_row *row)
{
	unsigned count = 0;

	for (unsigned i = 0; i < row->count; i++)
		count +=
			strcasestr(row->cells[i], "port") || strcasestr(row->cells[i], "interface");
	return count;
}

static bool has_heading(const struct sheet_row *row, int column, const char *text)
{
	return !g_ascii_strcasecmp(sheet_cell(row, column), text);
}

/* "Rack, U, Name, HCA/Port, Rack, U, Name, Port", whose manual has "Name" over the second U. */
static void note_validation_tool(const struct sheet_row *row, struct heading *headings,
				 struct plan_columns *columns)
{
	for (int column = 0; column < (int)row->count; column++) {
		columns->is_for_ethernet |= has_heading(row, column, "Z-RU");
		if (!has_heading(row, column, "HCA/Port") ||
		    !has_heading(row, column - 1, "Name") || !has_heading(row, column + 1, "Rack"))
			continue;
		columns->counts_adapters = true;
		if (has_heading(row, column + 2, "Name") && has_heading(row, column + 3, "Name"))
			headings[column + 2] = read_heading("U");
	}
}

static bool has_both_ends(const struct plan_columns *columns)
{
	for (int side = 0; side < 2; side++)
		if (columns->at[FIELD_PORT][side] < 0 ||
		    (columns->at[FIELD_DEVICE][side] < 0 && columns->at[FIELD_GUID][side] < 0))
			return false;
	return true;
}

static bool place_headings(struct heading *headings, const struct sheet_row *row, unsigned count,
			   struct plan_columns *columns)
{
	*columns = (struct plan_columns){ 0 };
	memset(columns->at, 0xff, sizeof(columns->at));
	note_validation_tool(row, headings, columns);
	give_roles_their_sides(headings, count);
	for (enum heading_rank rank = 0; rank < RANK_COUNT; rank++)
		for (int column = 0; column < (int)count; column++) {
			const struct heading *heading = &headings[column];

			if (heading->rank != rank)
				continue;

			int *at = &columns->at[heading->field][side_for(columns, heading)];

			if (*at < 0 || (headings[*at].rank == rank &&
					heading->preference < headings[*at].preference))
				*at = column;
		}
	return has_both_ends(columns);
}

bool read_plan_headings(const struct sheet_row *row, struct plan_columns *columns)
{
	g_autofree struct heading *headings = g_new0(struct heading, row->count + 1);

	for (unsigned column = 0; column < row->count; column++)
		headings[column] = read_heading(row->cells[column]);
	return place_headings(headings, row, row->count, columns);
}

/* A cell of the upper row, such as "Remote", also stands over the empty ones to its right. */
static bool read_two_rows(const struct sheet_row *upper, const struct sheet_row *lower,
			  struct plan_columns *columns)
{
	unsigned count = MAX(upper->count, lower->count), groups = 0;
	g_autofree struct heading *headings = g_new0(struct heading, count);
	const char *group = "";

	for (int column = 0; column < (int)count; column++) {
		const char *above = sheet_cell(upper, column), *below = sheet_cell(lower, column);

		group = *above ? above : group;
		groups += *above != '\0';

		g_autofree char *both = g_strconcat(*below ? group : above, " ", below, NULL);

		headings[column] = read_heading(both);
		if (headings[column].rank == RANK_COUNT)
			headings[column] = read_heading(below);
	}
	return groups >= 2 && place_headings(headings, lower, count, columns);
}

bool find_plan_columns(const struct sheet *sheet, guint index, struct plan_columns *columns)
{
	const struct sheet_row *row = sheet_row_at(sheet, index);
	const struct sheet_row *upper = index ? sheet_row_at(sheet, index - 1) : NULL;
	unsigned ports = count_port_words(row);
	struct plan_columns above;

	/* "Port" may also stand over "A" and "B". */
	if (index && upper->number + 1 == row->number &&
	    (ports >= 2 || (!ports && count_port_words(upper) == 1)) &&
	    !read_plan_headings(upper, &above) && read_two_rows(upper, row, columns))
		return true;
	return ports >= 2 && read_plan_headings(row, columns);
}

bool find_first_plan_header(const struct sheet *sheet, guint *index, struct plan_columns *columns)
{
	for (*index = 0; *index < MIN(sheet->rows->len, MAX_ROWS_BEFORE_HEADER); ++*index)
		if (find_plan_columns(sheet, *index, columns))
			return true;
	return false;
}

char *list_unknown_headings(const struct sheet *sheet)
{
	enum {
		MOST_LISTED = 6
	};
	GString *list = g_string_new(NULL);
	unsigned count = 0;

	for (guint i = 0; i < MIN(sheet->rows->len, MAX_ROWS_BEFORE_HEADER) && !count; i++) {
		const struct sheet_row *row = sheet_row_at(sheet, i);
		unsigned cells = count_port_words(row) >= 2 ? row->count : 0;

		for (unsigned column = 0; column < cells && count < MOST_LISTED; column++)
			if (*row->cells[column] &&
			    read_heading(row->cells[column]).rank == RANK_COUNT)
				g_string_append_printf(list, "%s'%.40s'", count++ ? ", " : "",
						       row->cells[column]);
	}
	return g_string_free(list, !count);
}
