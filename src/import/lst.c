/* The .lst files of ibdiagnet and OpenSM: a line for each link, with both of its nodes in full. */
#include "import/readers.h"

#include <string.h>

#define HEX "([[:xdigit:]]+)\\s+"
#define END                                                                                \
	"\\{\\s*([\\w-]+)\\s+Ports:" HEX "SystemGUID:" HEX "NodeGUID:" HEX "PortGUID:" HEX \
	"VenID:" HEX "DevID:" HEX "Rev:" HEX "\\{(.*?)\\}\\s+LID:" HEX                     \
	"PN:([[:xdigit:]]+)\\s*\\}\\s*"

enum {
	TYPE,
	PORTS,
	SYSTEM_GUID,
	NODE_GUID,
	PORT_GUID,
	VENDOR,
	DEVICE,
	REVISION,
	DESCRIPTION,
	LID,
	PORT,
	END_GROUPS
};
enum {
	FIRST = 1,
	SECOND = FIRST + END_GROUPS,
	WIDTH = SECOND + END_GROUPS,
	STATE,
	SPEED
};

static unsigned port_number(char **end)
{
	return MIN(hex_value(end[PORT]), UINT_MAX);
}

static struct draft_node *read_node(struct draft *draft, char **end, unsigned line)
{
	uint64_t guid = hex_value(end[NODE_GUID]);
	struct draft_node *node = draft_node(draft, guid_label(guid).text, line);

	if (node->facts.device_id) /* an earlier line has said it all */
		return node;

	uint64_t device = hex_value(end[DEVICE]);

	node->facts.guid = guid;
	node->facts.system_guid = hex_value(end[SYSTEM_GUID]);
	node->facts.type = node_type_from_initial(*end[TYPE]);
	node->facts.port_count = MIN(hex_value(end[PORTS]), MAX_PORT_NUMBER);
	node->facts.description = draft_text(draft, end[DESCRIPTION]);
	/* Old OpenSMs shift the device ID, and leave it out of most ends. */
	if (device) {
		node->facts.vendor_id = hex_value(end[VENDOR]);
		node->facts.device_id = device > UINT16_MAX ? device >> 16 : device;
		node->facts.revision = hex_value(end[REVISION]);
	}
	return node;
}

static void read_port(struct draft_node *node, char **end, char **groups)
{
	static const char *const states[] = {
		[PORT_INIT] = "INI", [PORT_ARMED] = "ARM", [PORT_ACTIVE] = "ACT"
	};
	struct port *port = &draft_port(node, port_number(end))->facts;

	port->rate = (struct rate){ .lanes = lanes_from_name(groups[WIDTH]),
				    .speed = speed_from_lane_name(groups[SPEED]) };
	for (unsigned state = PORT_INIT; state <= PORT_ACTIVE; state++)
		if (!g_ascii_strcasecmp(groups[STATE], states[state]))
			port->state = state;
	if (node->facts.type == NODE_SWITCH)
		port = &draft_port(node, 0)->facts;
	port->guid = hex_value(end[PORT_GUID]);
	port->lid = MIN(hex_value(end[LID]), UINT16_MAX);
}

static bool read_link(struct draft *draft, char **groups, unsigned line, GError **error)
{
	struct draft_node *a = read_node(draft, groups + FIRST, line),
			  *b = read_node(draft, groups + SECOND, line);

	if (!draft_link(draft, a, port_number(groups + FIRST), b, port_number(groups + SECOND),
			line, error))
		return false;
	read_port(a, groups + FIRST, groups);
	read_port(b, groups + SECOND, groups);
	return true;
}

/* OpenSM gives each link from both ends, and ibdiagnet from one. */
static bool lists_both_ends(const struct draft *draft)
{
	for (guint i = 0; i < draft->nodes->len; i++) {
		struct draft_node *node = draft->nodes->pdata[i];

		for (unsigned number = 1; number < node->ports->len; number++) {
			const struct draft_port *port = draft_port(node, number);

			if (port->is_listed && draft_port(port->peer, port->peer_number)->is_listed)
				return true;
		}
	}
	return false;
}

/* "SPD=5" and "SPD=10" are speeds, but also what is left of "SPD=50" and "SPD=100". */
static bool may_be_cut(const char *speed)
{
	return !speed_from_lane_name(speed) || !strcmp(speed, "5") || !strcmp(speed, "10");
}

bool read_lst(struct draft *draft, char *text, GError **error)
{
	struct lines lines = { .rest = text };
	bool expects_closing = false;

	for (const char *line; (line = lines_next(&lines));) {
		g_auto(GStrv) link = pattern_match(
			PATTERN("^" END END "PHY=(\\w+)\\s+LOG=(\\w{3})(?:\\s+SPD=(\\S+))?"), line);
		g_auto(GStrv) remark =
			link ? NULL
			     : pattern_match(PATTERN("^#\\s*File (?:created|(closed)) at\\s*:(.*)"),
					     line);

		if (link && lines_broke_off(&lines) && may_be_cut(link[SPEED])) {
			draft_note_shortfall(draft, lines.number, "the line seems to break off");
			*link[SPEED] = '\0';
		}
		if (link && !read_link(draft, link, lines.number, error))
			return false;
		if (remark) {
			expects_closing = !*remark[1];
			draft->time_us = parse_dump_time(remark[2], " %F %T");
		} else if (!link && *line == '{') {
			draft_note_shortfall(draft, lines.number, DAMAGED_LINE);
		}
	}
	if (expects_closing)
		draft_note_shortfall(draft, lines.number, NO_CLOSING_LINE);
	if (lists_both_ends(draft))
		draft_expect_both_ends(draft);
	return true;
}
