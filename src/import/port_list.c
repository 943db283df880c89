/* ibnetdiscover -p: a line for each port, which gives port GUIDs but no node GUIDs. */
#include "import/readers.h"

#include <string.h>

#define END "(SW|CA|RT)\\s+(\\d+)\\s+(\\d+)\\s+0x([[:xdigit:]]+)"

enum {
	TYPE,
	LID,
	PORT,
	GUID
};

struct port_list_reader {
	struct draft *draft;
	struct lines lines;
	GHashTable *node_guids; /* from the progress lines, if the file has them */
};

/* `end` is the four groups of END. NULL if its port cannot exist. */
static struct draft_node *mention(struct port_list_reader *reader, char **end,
				  const char *description)
{
	enum node_type type = node_type_from_initial(*end[TYPE]);
	unsigned number = digits_value(end[PORT]);
	uint64_t guid = hex_value(end[GUID]);
	/*
	 * The ports of one adapter have one description, and GUIDs that count up with their
	 * numbers.
	 */
	uint64_t base = type == NODE_SWITCH ? guid : guid - number;
	g_autofree char *id = g_strdup_printf("%s %s", guid_label(base).text,
					      type == NODE_SWITCH ? "" : description);
	struct draft_node *node = draft_node(reader->draft, id, reader->lines.number);

	if (!draft_port(node, number))
		return NULL;
	if (g_hash_table_contains(reader->node_guids, &base))
		node->facts.guid = base;
	else if (!node->facts.guid || guid < node->facts.guid)
		node->facts.guid = guid;
	node->facts.type = type;
	node->facts.description = draft_text(reader->draft, description);

	struct port *end_port = &draft_port(node, type == NODE_SWITCH ? 0 : number)->facts;

	end_port->guid = guid;
	end_port->lid = MIN(digits_value(end[LID]), UINT16_MAX);
	return node;
}

static bool read_port(struct port_list_reader *reader, char **groups, GError **error)
{
	enum {
		NEAR = 1,
		WIDTH = 5,
		SPEED,
		FAR,
		NEAR_NAME = FAR + 4,
		FAR_NAME,
		LONE_NAME
	};
	bool is_linked = *groups[FAR];
	unsigned line = reader->lines.number, number = digits_value(groups[NEAR + PORT]);
	struct draft_node *node =
		mention(reader, groups + NEAR, groups[is_linked ? NEAR_NAME : LONE_NAME]);
	struct draft_node *peer =
		is_linked ? mention(reader, groups + FAR, groups[FAR_NAME]) : node;

	if (!node || !peer)
		return draft_fail(reader->draft, line, error, "no port has a number above %u",
				  MAX_PORT_NUMBER);
	node->is_described = true;
	if (!is_linked)
		return draft_admit(reader->draft, node, error);
	draft_port(node, number)->facts.rate =
		(struct rate){ .lanes = lanes_from_name(groups[WIDTH]),
			       .speed = speed_from_name(groups[SPEED]) };
	return draft_link(reader->draft, node, number, peer, digits_value(groups[FAR + PORT]), line,
			  error);
}

bool read_port_list(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GHashTable) node_guids =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct port_list_reader reader = { draft, { .rest = text }, node_guids };

	for (const char *line; (line = lines_next(&reader.lines));) {
		g_auto(GStrv) port =
			pattern_match(PATTERN("^" END "\\s+(\\S+)\\s+(\\S+)\\s+(?:-\\s+" END
					      "\\s+\\(\\s*'(.*)'\\s+-\\s+'(.*)'\\s*\\)|'(.*)')"),
				      line);
		g_auto(GStrv) other =
			port ? NULL
			     : pattern_match(
				       PATTERN("-> new [\\w "
					       "]+\\{([[:xdigit:]]+)\\}|^(?:SW|CA|RT)\\s+\\d"),
				       line);

		if (port && !read_port(&reader, port, error))
			return false;
		if (other && *other[1])
			g_hash_table_add(node_guids, g_memdup2(&(uint64_t){ hex_value(other[1]) },
							       sizeof(uint64_t)));
		else if (other)
			draft_note_shortfall(draft, reader.lines.number, DAMAGED_LINE);
	}
	draft_expect_all_described(draft);
	draft_expect_both_ends(draft);
	return true;
}
