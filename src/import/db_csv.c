/* The frame of ibdiagnet2.db_csv: START_X, a header, rows, END_X. */
#include "import/db_csv.h"

#include "import/csv_rows.h"

#include <string.h>

const char *db_text(const struct db_row *row, const char *column)
{
	return cell_at(row->cells, GPOINTER_TO_INT(g_hash_table_lookup(row->columns, column)) - 1);
}

bool db_number(struct db_row *row, const char *column, uint64_t *number)
{
	static const char *const unread[] = { "", "N/A", "NA", "-1", "ERR", "0xfffffffffffffffe" };
	const char *text = db_text(row, column);
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);

	*number = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(unread); i++)
		if (!g_ascii_strcasecmp(text, unread[i]))
			return false;
	if (g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, UINT64_MAX,
				       number, NULL))
		return true;
	if (!*row->error)
		draft_fail(row->draft, row->line, row->error, "%s: '%.40s' is not a whole number",
			   column, text);
	return false;
}

uint64_t db_value(struct db_row *row, const char *column)
{
	uint64_t number;

	db_number(row, column, &number);
	return number;
}

struct draft_node *db_node(struct db_row *row, const char *guid_column)
{
	struct label guid = guid_label(db_value(row, guid_column));
	struct draft_node *node = draft_find(row->draft, guid.text);

	if (!node && !*row->error)
		draft_fail(row->draft, row->line, row->error, "the NODES section has no node %s",
			   guid.text);
	return node;
}

struct draft_port *db_port(struct db_row *row, const char *number_column)
{
	struct draft_node *node = db_node(row, "nodeguid");
	uint64_t number = db_value(row, number_column);

	if (node && number <= node->facts.port_count)
		return draft_port(node, number);
	if (!*row->error)
		draft_fail(row->draft, row->line, row->error, "the node has no port %s",
			   db_text(row, number_column));
	return NULL;
}

struct draft_place db_place(struct db_row *row, const char *number_column)
{
	struct draft_place place = { row->draft, db_node(row, "nodeguid"),
				     number_column ? db_value(row, number_column) : 0 };

	if ((number_column && !db_port(row, number_column)) || *row->error)
		place.node = NULL;
	return place;
}

unsigned db_count(struct db_notes *notes, const char *key, ...)
{
	va_list args;

	va_start(args, key);
	char *whole = g_strdup_vprintf(key, args);
	va_end(args);

	unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(notes->counts, whole));

	g_hash_table_insert(notes->counts, whole, GUINT_TO_POINTER(count + 1));
	return count;
}

static bool is_marker(const GPtrArray *cells, const char *prefix)
{
	return !g_ascii_strncasecmp(cell_at(cells, 0), prefix, strlen(prefix)) &&
	       !*cell_at(cells, 1);
}

static bool is_blank(const GPtrArray *cells)
{
	for (guint i = 0; i < cells->len; i++)
		if (*cell_at(cells, (int)i))
			return !i && *cell_at(cells, 0) == '#';
	return true;
}

/* Returns how many cells a whole row has. */
static guint read_header(struct db_row *row, const struct db_section *section)
{
	g_auto(GStrv) needed = g_strsplit(section->needed_columns, " ", -1);
	guint count = 0;

	for (guint i = 0; i < row->cells->len; i++)
		if (*cell_at(row->cells, (int)i)) {
			g_hash_table_insert(row->columns,
					    g_ascii_strdown(cell_at(row->cells, (int)i), -1),
					    GUINT_TO_POINTER(i + 1));
			count = i + 1;
		}
	for (char **name = needed; *name && !*row->error; name++)
		if (!g_hash_table_contains(row->columns, *name))
			draft_fail(row->draft, row->line, row->error,
				   "the %s section has no column '%s'", section->name, *name);
	return count;
}

static const struct db_section *section_named(const char *name)
{
	for (const struct db_section *section = db_sections; section->name; section++)
		if (g_pattern_match_simple(section->name, name))
			return section;
	return NULL;
}

static bool skip_section(struct lines *lines)
{
	for (const char *line; (line = lines_next(lines));)
		if (!g_ascii_strncasecmp(line + (*line == '"'), "END_", 4))
			return true;
	return false;
}

static void read_row(struct db_row *row, const struct db_section *section)
{
	/* Of nodes with one GUID only the first is kept, and the others may have more ports. */
	bool may_be_of_clone = row->notes->has_clones && !g_str_equal(row->section, "NODES") &&
			       !g_str_equal(row->section, "LINKS");

	section->read(row);
	if (!*row->error || !(section->is_optional || may_be_of_clone))
		return;
	if (!may_be_of_clone)
		draft_note_shortfall(row->draft, row->line,
				     "the row of %s makes no sense, and was left out",
				     row->section);
	g_clear_error(row->error);
}

/* Returns whether the section was there to its end. */
static bool read_section(struct db_row row, struct lines *lines, char separator)
{
	const struct db_section *section = section_named(row.section);
	g_autoptr(GHashTable) columns =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint width = 0;
	bool unclosed;

	row.columns = columns;
	while (section && !*row.error) {
		g_autoptr(GPtrArray) cells = csv_next_row(lines, separator, false, &unclosed);

		row.cells = cells;
		row.line = lines->number;
		if (!cells || is_marker(cells, "END_"))
			return cells != NULL;
		if (is_blank(cells) || lines_broke_off(lines))
			continue;
		row.draft->topics |= section->topics;
		if (!width) {
			width = read_header(&row, section);
			if (*row.error && section->is_optional) {
				g_clear_error(row.error);
				break;
			}
		} else if (cells->len < width) {
			draft_note_shortfall(row.draft, row.line,
					     "the row has too few cells, and was left out");
		} else {
			read_row(&row, section);
		}
	}
	return !*row.error && skip_section(lines);
}

/* ibdiagnet lists the ports that are up, so the rest are down and a lone one has a silent peer. */
static void complete_ports(const struct draft *draft)
{
	for (guint i = 0; i < draft->nodes->len; i++) {
		struct draft_node *node = draft->nodes->pdata[i];

		for (unsigned number = 1;
		     node->facts.type == NODE_SWITCH && number <= node->facts.port_count;
		     number++) {
			struct draft_port *port = draft_port(node, number);

			port->has_silent_peer = port_is_up(&port->facts) && !port->leads_to_clone;
			if (!port->facts.state && !port->peer)
				port->facts.state = PORT_DOWN;
		}
	}
}

static bool read_sections(struct draft *draft, struct db_notes *notes, char *text, GError **error)
{
	g_auto(GStrv) header = pattern_match(PATTERN("NodeDesc\"?\\s*([;\\t])"), text);
	char separator = header ? *header[1] : ',';
	bool expects_index = strcasestr(text, "# INDEX_TABLE offset"), has_links = false;
	struct lines lines = { .rest = text };

	for (const char *line; (line = lines_next(&lines));) {
		g_auto(GStrv) start = pattern_match(PATTERN("^\"?START_([^,;\\t\"]+)"), line);

		if (!start)
			continue;

		g_autofree char *name = g_ascii_strup(start[1], -1);
		struct db_row row = { draft, notes, name, .error = error };

		if (!read_section(row, &lines, separator) && !*error)
			draft_note_shortfall(draft, lines.number,
					     "the file is cut short in its %s section", start[1]);
		if (*error)
			return false;
		has_links |= !g_ascii_strcasecmp(start[1], "LINKS");
		expects_index &= g_ascii_strcasecmp(start[1], "INDEX_TABLE") != 0;
	}
	if (expects_index)
		draft_note_shortfall(draft, lines.number,
				     "the file is cut short: it lacks its index table");
	if (!has_links)
		return draft_fail(draft, lines.number, error,
				  "the file ends without a LINKS section; is it cut short?");
	if (!draft->shortfall)
		complete_ports(draft);
	db_end_chassis(draft, notes);
	db_end_events(draft, notes);
	return true;
}

bool read_db_csv(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) chassis = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(g_free);
	struct db_notes notes = { counts, chassis, events,
				  strstr(text, "S_DUPLICATED_GUIDS_DETECTION") };

	return read_sections(draft, &notes, text, error);
}
