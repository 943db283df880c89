/* ibdiagnet2.net_dump: a table for each switch, with a row for each port. */
#include "import/readers.h"

#include <string.h>

enum net_dump_column {
	LABEL,
	NUMBER,
	STATE,
	PHYSICAL_STATE,
	MTU,
	WIDTH,
	SPEED,
	PEER_GUID,
	PEER_LABEL,
	PEER_LID,
	PEER_DESCRIPTION, /* always the last, and it may hold colons */
	COLUMN_COUNT
};

/* A neighbour's port is given by its label, which only that switch's own table explains. */
struct neighbour {
	struct draft_node *node;
	unsigned number, line, lid;
	uint64_t guid;
	const char *label, *description;
};

struct net_dump_reader {
	struct draft *draft;
	struct lines lines;
	struct draft_node *node;
	int places[COLUMN_COUNT];
	int width; /* of the table in hand; 0 before its header */
	GHashTable *numbers; /* of the switches' ports, by label_key() */
	GArray *neighbours;
};

static char *label_key(uint64_t guid, const char *label)
{
	g_autofree char *lower = g_ascii_strdown(label, -1);

	return g_strconcat(guid_label(guid).text, " ", lower, NULL);
}

static char **cells_in(const char *line, int most)
{
	char **cells = g_strsplit(line, ":", most);

	for (char **cell = cells; *cell; cell++)
		g_strstrip(*cell);
	return cells;
}

static bool read_header(struct net_dump_reader *reader, const char *line, GError **error)
{
	static const char *const headings[COLUMN_COUNT] = { "#",
							    "IB#",
							    "Sta",
							    "PhysSta",
							    "MTU",
							    "LWA",
							    "LSA",
							    "Neighbor Guid",
							    "N#",
							    "NLID",
							    "Neighbor Description" };
	g_auto(GStrv) cells = cells_in(line, -1);

	for (enum net_dump_column column = 0; column < COLUMN_COUNT; column++) {
		int place = 0;

		while (cells[place] && g_ascii_strcasecmp(cells[place], headings[column]))
			place++;
		if (!cells[place])
			return draft_fail(reader->draft, reader->lines.number, error,
					  "the table has no column '%s'", headings[column]);
		reader->places[column] = place;
	}
	reader->width = (int)g_strv_length(cells);
	return true;
}

static bool read_switch(struct net_dump_reader *reader, char **groups, GError **error)
{
	uint64_t guid = hex_value(groups[3]);
	unsigned line = reader->lines.number;
	struct draft_node *node = draft_node(reader->draft, guid_label(guid).text, line);

	if (node->is_described)
		return draft_fail(reader->draft, line, error,
				  "%s is already on line %u; does the file hold two dumps?",
				  guid_label(guid).text, node->line);
	node->is_described = true;
	node->facts.type = NODE_SWITCH;
	node->facts.guid = draft_port(node, 0)->facts.guid = guid;
	node->facts.description = draft_text(reader->draft, groups[1]);
	node->facts.vendor_id = strcasestr(groups[2], "Mellanox") ? VENDOR_MELLANOX : 0;
	draft_port(node, 0)->facts.lid = MIN(digits_value(groups[4]), UINT16_MAX);
	reader->node = node;
	return true;
}

static void set_link(struct port *port, char **row)
{
	port->state = port_state_from_word(row[STATE]);
	port->physical_state = physical_state_from_word(row[PHYSICAL_STATE]);
	port->mtu = mtu_from_code(digits_value(row[MTU]));
	port->rate = (struct rate){ .lanes = lanes_from_name(row[WIDTH]),
				    .speed = speed_from_lane_name(row[SPEED]) };
}

static bool read_row(struct net_dump_reader *reader, const char *line, GError **error)
{
	g_auto(GStrv) cells = cells_in(line, reader->width);
	bool has_all = (int)g_strv_length(cells) == reader->width;
	struct draft *draft = reader->draft;
	char *row[COLUMN_COUNT];

	for (enum net_dump_column column = 0; column < COLUMN_COUNT; column++)
		row[column] = has_all ? cells[reader->places[column]] : "";

	unsigned number = digits_value(row[NUMBER]);
	struct draft_port *port = number ? draft_port(reader->node, number) : NULL;
	g_auto(GStrv) quoted = pattern_match(PATTERN("^\"(.*)\""), row[PEER_DESCRIPTION]);

	if (!port || (*row[PEER_GUID] && !quoted)) {
		draft_note_shortfall(draft, reader->lines.number, DAMAGED_LINE);
		return true;
	}
	set_link(&port->facts, row);
	port->has_silent_peer = !quoted && port->facts.state > PORT_DOWN;
	g_hash_table_insert(reader->numbers, label_key(reader->node->facts.guid, row[LABEL]),
			    GUINT_TO_POINTER(number));
	if (quoted) {
		struct neighbour neighbour = { .node = reader->node,
					       .number = number,
					       .line = reader->lines.number,
					       .lid = MIN(digits_value(row[PEER_LID]), UINT16_MAX),
					       .guid = hex_value(row[PEER_GUID]),
					       .label = draft_text(draft, row[PEER_LABEL]),
					       .description = draft_text(draft, quoted[1]) };

		g_array_append_val(reader->neighbours, neighbour);
	}
	return draft_admit(draft, reader->node, error);
}

static bool read_line(struct net_dump_reader *reader, const char *line, GError **error)
{
	if (*line == '#')
		return !strcasestr(line, "IB#") || lines_broke_off(&reader->lines) ||
		       read_header(reader, line, error);
	if (*line != '"')
		return !reader->node || !reader->width ||
		       !g_regex_match(PATTERN("^[\\w/]+\\s*:\\s*\\d"), line, 0, NULL) ||
		       read_row(reader, line, error);

	g_auto(GStrv) groups = pattern_match(
		PATTERN("^\"(.*)\"\\s*,([^,]*),\\s*(0x[[:xdigit:]]+)\\s*,\\s*LID\\s*(\\d+)"), line);

	if (groups)
		return read_switch(reader, groups, error);
	draft_note_shortfall(reader->draft, reader->lines.number, DAMAGED_LINE);
	reader->node = NULL;
	return true;
}

/* An adapter's label ends in its port number: "1", or "B184D0F0/0/0/1" with its PCI address. */
static bool link_adapter(struct draft *draft, const struct neighbour *to, GError **error)
{
	const char *slash = strrchr(to->label, '/');
	unsigned number = digits_value(slash ? slash + 1 : to->label);
	struct draft_node *adapter =
		draft_adapter(draft, to->guid, number, to->description, to->line);

	if (!draft_link(draft, to->node, to->number, adapter, number, to->line, error))
		return false;

	struct draft_port *port = draft_port(adapter, number);

	port->facts = draft_port(to->node, to->number)->facts;
	port->facts.guid = to->guid;
	port->facts.lid = to->lid;
	port->is_listed = true;
	return true;
}

static bool link_neighbour(const struct net_dump_reader *reader, const struct neighbour *to,
			   GError **error)
{
	struct draft *draft = reader->draft;
	struct draft_node *peer = draft_find(draft, guid_label(to->guid).text);
	g_autofree char *key = label_key(to->guid, to->label);
	unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(reader->numbers, key));

	if (number)
		return draft_link(draft, to->node, to->number, peer, number, to->line, error);
	/* In a file that is cut short, a switch without a table could pass for an adapter. */
	if (!peer && (!draft->shortfall || *to->label == 'B' || !strcmp(to->label, "1")))
		return link_adapter(draft, to, error);
	draft_note_shortfall(draft, to->line, "the file lacks this link's row from the other end");
	return true;
}

bool read_net_dump(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) neighbours = g_array_new(false, false, sizeof(struct neighbour));
	struct net_dump_reader reader = {
		.draft = draft, .lines.rest = text, .numbers = numbers, .neighbours = neighbours
	};
	bool lacks_end = lacks_closing_line(text);

	for (const char *line; (line = lines_next(&reader.lines));)
		if (*line && !read_line(&reader, line, error))
			return false;
	if (lacks_end)
		draft_note_shortfall(draft, reader.lines.number, NO_CLOSING_LINE);
	for (guint i = 0; i < neighbours->len; i++)
		if (!link_neighbour(&reader, &g_array_index(neighbours, struct neighbour, i),
				    error))
			return false;
	draft_expect_both_ends(draft);
	return true;
}
