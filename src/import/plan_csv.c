/* Point-to-point cabling plans as spreadsheets export them, UFM's NDT form among them. */
#include "import/readers.h"

#include "base/error.h"
#include "fabric/names.h"
#include "import/csv_rows.h"
#include "import/plan_columns.h"

#include <string.h>

#define HEADER_EXAMPLE "StartDevice,StartPort,EndDevice,EndPort"

enum {
	MAX_LINES_BEFORE_HEADER = 200
};

struct plan_row {
	struct plan *plan;
	const struct plan_columns *columns;
	const GPtrArray *cells;
	const char *origin;
};

static const char *field(const struct plan_row *row, enum plan_field name, int side)
{
	const char *text = cell_at(row->cells, row->columns->at[name][side]);

	/* The apostrophe that keeps a cell from being taken for a formula, a number or a date. */
	return text + (*text == '\'');
}

static bool is_none(const char *text)
{
	return g_regex_match(PATTERN("^(|-+|n/?a|none|empty|spare|unused)$"), text, 0, NULL);
}

static bool read_guid(const char *text, uint64_t *guid)
{
	g_auto(GStrv) groups =
		pattern_match(PATTERN("^(?:0x([[:xdigit:]]{1,16})|([[:xdigit:]]{16}))$"), text);

	*guid = groups ? hex_value(groups[0]) : 0;
	return groups != NULL;
}

static bool read_end(const struct plan_row *row, int side, struct plan_end *end, GError **error)
{
	const char *device = field(row, FIELD_DEVICE, side), *port = field(row, FIELD_PORT, side);
	const char *guid = field(row, FIELD_GUID, side);
	g_autofree char *location = g_strjoin(" ", field(row, FIELD_RACK, side),
					      field(row, FIELD_LOCATION, side), NULL);

	*end = (struct plan_end){ .system = plan_intern(row->plan, device),
				  .location = plan_intern(row->plan, location) };
	end->is_unnamed = read_guid(device, &end->guid) || is_factory_description(device);
	if (!is_none(guid) && !read_guid(guid, &end->guid))
		return fail(error,
			    "%s: '%s' is not a GUID of 16 hex digits; has a spreadsheet made a "
			    "number of it?",
			    row->origin, guid);
	if (!end->system && !end->guid)
		return fail(error,
			    "%s: port '%s' has no device; if cells were merged, fill in each row",
			    row->origin, port);
	if (!*port)
		return fail(error, "%s: '%s' has no port; is the row cut short?", row->origin,
			    device);
	return parse_plan_port(row->plan, port, end) ||
	       fail(error,
		    "%s: '%s' is not a port such as 17, 17/1 or mlx5_0; if a spreadsheet made a "
		    "date of it, format the column as text",
		    row->origin, port);
}

/* "HDR", "4x NDR", "200G", "200 Gb/s", or megabits as UFM has them: "200000". */
static bool read_speed(const char *text, struct plan_cable *cable)
{
	g_auto(GStrv) named = pattern_match(
		PATTERN("^(?:(\\d+)x[\\s-]*)?([A-Z]DR(?:10)?)(?:[\\s-]*(\\d+)G?)?$"), text);
	g_auto(GStrv) figure = pattern_match(
		PATTERN("^(\\d+)(?:[,. ](000)|[.,]0{1,2})?\\s*(?:[GM](?:b(?:ps|/s|it/s|it)?)?)?$"),
		text);

	if (named && *named[3]) { /* "HDR100" may run as 2x HDR or 4x EDR */
		cable->gbps = digits_value(named[3]);
	} else if (named) {
		cable->rate.speed = speed_from_name(named[2]);
		cable->rate.lanes = MAX(cable->rate.lanes, lanes_from_name(named[1]));
	} else if (figure) {
		cable->gbps = digits_value(figure[1]);
		cable->gbps /= !*figure[2] && cable->gbps >= 2000 ? 1000 : 1;
	} else if (g_regex_match(PATTERN("^\\d(\\.\\d+)?E\\+0?[3-6]$"), text, 0, NULL)) {
		cable->gbps = g_ascii_strtod(text, NULL) / 1000; /* a spreadsheet's "2.00E+05" */
	}
	return cable->rate.speed || cable->gbps > 0 || is_none(text);
}

static bool side_is_blank(const struct plan_row *row, int side)
{
	return is_none(field(row, FIELD_DEVICE, side)) && is_none(field(row, FIELD_GUID, side)) &&
	       is_none(field(row, FIELD_PORT, side));
}

/* A heading, a note, a total, a port that is kept free, or a link that is not InfiniBand cable. */
static bool is_no_cable(const struct plan_row *row)
{
	bool is_whole = (int)row->cells->len >
			MAX(row->columns->at[FIELD_PORT][0], row->columns->at[FIELD_PORT][1]);

	/* Cables are labelled "#12", too. */
	return (*cell_at(row->cells, 0) == '#' && row->columns->at[FIELD_LABEL][0] != 0) ||
	       (!*field(row, FIELD_PORT, 0) && !*field(row, FIELD_PORT, 1)) ||
	       (is_whole && (side_is_blank(row, 0) || side_is_blank(row, 1))) ||
	       !strcmp(field(row, FIELD_INTERNAL, 0), "1") ||
	       g_regex_match(PATTERN("mgmt|management|eth|console|power"),
			     field(row, FIELD_TYPE, 0), 0, NULL);
}

static bool read_row(const struct plan_row *row, GError **error)
{
	const char *width = field(row, FIELD_WIDTH, 0), *speed = field(row, FIELD_SPEED, 0);
	struct plan_cable cable = { .rate.lanes = lanes_from_name(width +
								  (g_ascii_tolower(*width) == 'x')),
				    .label = plan_intern(row->plan, field(row, FIELD_LABEL, 0)),
				    .origin = plan_intern(row->plan, row->origin) };

	if (!read_end(row, 0, &cable.ends[0], error) || !read_end(row, 1, &cable.ends[1], error))
		return false;
	if (!cable.rate.lanes && !is_none(width) && !g_str_has_prefix(width, "width-"))
		return fail(error, "%s: '%s' is not a width: 1x, 2x, 4x, 8x or 12x", row->origin,
			    width);
	if (!read_speed(speed, &cable) && !g_str_has_prefix(speed, "speed-"))
		return fail(error, "%s: '%s' is not a speed such as NDR or 400G", row->origin,
			    speed);
	if (is_none(speed) && g_ascii_isalpha(*field(row, FIELD_TYPE, 0)))
		read_speed(field(row, FIELD_TYPE, 0), &cable); /* some sheets have "NDR" there */
	plan_add(row->plan, &cable);
	return true;
}

/*
 * A name whose one port is used in several racks, like "Server 1", only stands in for the real
 * ones.
 */
static void mark_stand_ins(struct plan *plan, guint first_cable)
{
	g_autoptr(GHashTable) locations =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) stand_ins =
		g_hash_table_new(NULL, NULL); /* equal texts are one pointer */

	for (int pass = 0; pass < 2; pass++)
		for (guint i = 2 * first_cable; i < 2 * plan->cables->len; i++) {
			struct plan_end *end = &plan_cable_at(plan, i / 2)->ends[i % 2];

			end->is_unnamed |= pass && g_hash_table_contains(stand_ins, end->system);
			if (pass || !end->location || !end->system)
				continue;

			/*
			 * By side too: a cable that is listed again from its far end has other
			 * location columns.
			 */
			char *key = g_strdup_printf("%u %p %p %p %u", i % 2, end->system, end->part,
						    end->cage, end->port);
			const char *earlier = g_hash_table_lookup(locations, key);

			if (earlier && earlier != end->location)
				g_hash_table_add(stand_ins, (char *)end->system);
			g_hash_table_insert(locations, key, (char *)end->location);
		}
}

/* The separator with which some row near the top is a header, or 0. */
static char find_separator(const char *text)
{
	for (const char *separator = ",;\t|"; *separator; separator++) {
		g_autofree char *copy = g_strndup(text, MIN(strlen(text), 16 * MAX_LINE_BYTES));
		struct lines lines = { .rest = copy };
		struct plan_columns columns;
		bool unclosed;

		while (lines.number < MAX_LINES_BEFORE_HEADER) {
			g_autoptr(GPtrArray) cells =
				csv_next_row(&lines, *separator, true, &unclosed);

			if (!cells)
				break;
			if (find_plan_columns(cells, &columns))
				return *separator;
		}
	}
	return 0;
}

static bool refuse_headless(const char *path, char *text, GError **error)
{
	struct lines lines = { .rest = text };
	g_autofree char *unknown = NULL;
	bool unclosed;
	char separator = text[strcspn(text, ",;\t|")] ?: ',';

	while (!unknown && lines.number < MAX_LINES_BEFORE_HEADER) {
		g_autoptr(GPtrArray) cells = csv_next_row(&lines, separator, true, &unclosed);

		if (!cells)
			break;
		unknown = list_unknown_headings(cells);
	}
	if (unknown)
		return fail(error,
			    "%s:%u: this header row lacks a device or a port for one end, as "
			    "in " HEADER_EXAMPLE "; ibvet does not know %s",
			    path, lines.number, unknown);
	return fail(error,
		    "%s is no topology file or dump, and has no header row that names a device and "
		    "a port for each end, such as " HEADER_EXAMPLE,
		    path);
}

bool read_csv_plan(struct plan *plan, const char *path, char *text, GError **error)
{
	char separator = find_separator(text);
	struct lines lines = { .rest = text };
	struct plan_columns columns, next_columns;
	guint first_cable = plan->cables->len;
	bool has_header = false, unclosed;

	if (!separator)
		return refuse_headless(path, text, error);
	for (;;) {
		g_autofree char *origin = g_strdup_printf("%s:%u", path, lines.number + 1);
		g_autoptr(GPtrArray) cells = csv_next_row(&lines, separator, true, &unclosed);
		struct plan_row row = { plan, &columns, cells, origin };

		if (!cells)
			break;
		if (unclosed)
			return fail(error, "%s: a quote opens here and never closes", origin);
		/*
		 * Files that were joined have several headers; the only digit in one is that of
		 * "Port 2".
		 */
		if ((!has_header || !strpbrk(field(&row, FIELD_PORT, 1), "013456789")) &&
		    find_plan_columns(cells, &next_columns)) {
			columns = next_columns;
			has_header = true;
		} else if (has_header && !is_no_cable(&row) && !read_row(&row, error)) {
			return false;
		}
	}
	mark_stand_ins(plan, first_cable);
	return true;
}
