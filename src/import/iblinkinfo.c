/*
 * iblinkinfo: a line for each port. By default the lines come under a heading for each node, and
 * name the far end by LID and description. With -l they have both ends' GUIDs, but no node types.
 */
#include "import/readers.h"

#include "fabric/names.h"

#include <string.h>

#define GUID "(?:(0x[[:xdigit:]]+)\\s+)?"
#define LID_AND_PORT "(\\d+)\\s+(\\d+)\\[[^]]*\\]\\s*"
#define PORT_LINE                                                                                 \
	"^" GUID "(?:\"(.*?)\"\\s+)?" LID_AND_PORT "==\\((.*?)(\\w+)\\s*/\\s*(\\w+)\\).*?==>\\s*" \
	"(?:" GUID LID_AND_PORT                                                                   \
	"\"(.*)\"\\s*(\\(.*\\))|\\[\\s*\\]\\s*\"\"|\"Port not available\")"

enum {
	NEAR_GUID = 1,
	NEAR_NAME,
	NEAR_LID,
	NEAR_PORT,
	RATE,
	STATE,
	PHYSICAL_STATE,
	FAR_GUID,
	FAR_LID,
	FAR_PORT,
	FAR_NAME,
	NOTES
};

struct link_end {
	uint64_t guid; /* or 0 */
	const char *name; /* in draft.strings, so equal ones are one pointer; NULL for no end */
	unsigned lid, number;
};

struct port_line {
	struct link_end near, far;
	enum node_type type; /* 0 if the layout does not say */
	struct port facts;
	unsigned line;
	bool has_twin; /* another line has the same ends, as can happen without LIDs */
	struct draft_node *node;
};

struct iblinkinfo_reader {
	struct draft *draft;
	struct lines lines;
	GArray *ports; /* of struct port_line */
	struct port_line heading;
};

static enum speed speed_in(const char *text)
{
	static const char *const gbps[SPEED_COUNT] = {
		[SPEED_SDR] = "2.5",	 [SPEED_DDR] = "5.0",	   [SPEED_QDR] = "10.0",
		[SPEED_FDR] = "14.0625", [SPEED_EDR] = "25.78125", [SPEED_HDR] = "53.125",
		[SPEED_NDR] = "106.25",	 [SPEED_XDR] = "212.5",
	};
	g_auto(GStrv) groups = pattern_match(PATTERN("([\\d.]+)\\s*Gbps"), text);

	for (enum speed speed = SPEED_SDR; groups && speed < SPEED_COUNT; speed++)
		if (gbps[speed] && speed != SPEED_QDR && !strcmp(groups[1], gbps[speed]))
			return speed;
	if (strcasestr(text, "FDR10"))
		return SPEED_FDR10;
	return groups && !strcmp(groups[1], gbps[SPEED_QDR]) ? SPEED_QDR : SPEED_UNKNOWN;
}

static struct rate rate_in(const char *text)
{
	g_auto(GStrv) width = pattern_match(PATTERN("\\b(\\d+)X\\b"), text);

	return (struct rate){ .lanes = width ? lanes_from_name(width[1]) : 0,
			      .speed = speed_in(text) };
}

/* "Could be" gives the best that both ends support. Without it, the link runs at that. */
static struct rate_set supported_in(const char *notes, struct rate active)
{
	struct rate best = strcasestr(notes, "Could be") ? rate_in(notes) : active;

	return (struct rate_set){ .widths = (1U << active.lanes | 1U << best.lanes) & ~1U,
				  .speeds = (1U << active.speed | 1U << best.speed) & ~1U };
}

static struct link_end end_in(struct draft *draft, const char *guid, char *name,
			      char **lid_and_port)
{
	return (struct link_end){ .guid = hex_value(guid),
				  .name = draft_text(draft, g_strstrip(name)),
				  .lid = MIN(digits_value(lid_and_port[0]), UINT16_MAX),
				  .number = digits_value(lid_and_port[1]) };
}

static bool is_port_number(unsigned number)
{
	return number && number <= MAX_PORT_NUMBER;
}

/* Returns false if the line cannot be placed. */
static bool read_port(struct iblinkinfo_reader *reader, char **groups)
{
	bool stands_alone = *groups[NEAR_GUID] && *groups[NEAR_NAME];
	struct port_line port = {
		.near = end_in(reader->draft, groups[NEAR_GUID], groups[NEAR_NAME],
			       groups + NEAR_LID),
		.facts = { .state = port_state_from_word(groups[STATE]),
			   .physical_state = physical_state_from_word(groups[PHYSICAL_STATE]) },
		.line = reader->lines.number,
	};

	if (!stands_alone) {
		port.type = reader->heading.type;
		port.near.name = reader->heading.near.name;
		if (!port.type || (port.type == NODE_SWITCH) == (*groups[NEAR_GUID] != '\0'))
			return false;
		if (port.type == NODE_SWITCH)
			port.near.guid = reader->heading.near.guid;
	}
	if (port.facts.state != PORT_DOWN)
		port.facts.rate = rate_in(groups[RATE]);
	if (*groups[FAR_PORT]) {
		port.far =
			end_in(reader->draft, groups[FAR_GUID], groups[FAR_NAME], groups + FAR_LID);
		port.facts.supported = supported_in(groups[NOTES], port.facts.rate);
	}
	if (!is_port_number(port.near.number) ||
	    (port.far.name && !is_port_number(port.far.number)))
		return false;
	g_array_append_val(reader->ports, port);
	return true;
}

static void read_line(struct iblinkinfo_reader *reader, const char *line)
{
	g_auto(GStrv) port = pattern_match(PATTERN(PORT_LINE), line);
	g_auto(GStrv) heading =
		port ? NULL
		     : pattern_match(
			       PATTERN("^(?|(Switch):?\\s+(0x[[:xdigit:]]+)|(CA|Router):())(.*):$"),
			       line);

	if (heading)
		reader->heading = (struct port_line){
			.type = node_type_from_initial(*heading[1]),
			.near = { .guid = hex_value(heading[2]),
				  .name = draft_text(reader->draft, g_strstrip(heading[3])) }
		};
	else if (port ? !read_port(reader, port)
		      : g_regex_match(PATTERN("\\]\\s*==\\(|^(0x\\w+\\s|\\d+\\s+\\d+\\[)"), line, 0,
				      NULL))
		draft_note_shortfall(reader->draft, reader->lines.number, DAMAGED_LINE);
}

static struct port_line *port_line_at(const struct iblinkinfo_reader *reader, guint index)
{
	return &g_array_index(reader->ports, struct port_line, index);
}

/* No adapter has more ports under one GUID than a cable has planes. */
static bool looks_like_switch(const struct link_end *end)
{
	return end->number > MAX_PLANES ||
	       parse_switch_description(end->name, &(struct switch_description){ 0 });
}

static struct draft_node *switch_for(struct draft *draft, const struct link_end *end, unsigned line)
{
	struct draft_node *node = draft_node(draft, guid_label(end->guid).text, line);

	node->facts.type = NODE_SWITCH;
	node->facts.description = end->name;
	node->facts.guid = draft_port(node, 0)->facts.guid = end->guid;
	draft_port(node, 0)->facts.lid = end->lid;
	return node;
}

/* The switches are made first, so any other GUID is an adapter's or a router's. */
static struct draft_node *node_for(struct draft *draft, const struct link_end *end, unsigned line)
{
	struct draft_node *node = draft_find(draft, guid_label(end->guid).text);

	if (node)
		return node;
	node = draft_adapter(draft, end->guid, end->number, end->name, line);
	draft_port(node, end->number)->facts.guid = end->guid;
	draft_port(node, end->number)->facts.lid = end->lid;
	return node;
}

static void add_switches(const struct iblinkinfo_reader *reader)
{
	for (guint i = 0; i < reader->ports->len; i++) {
		const struct port_line *port = port_line_at(reader, i);

		if (port->type ? port->type == NODE_SWITCH : looks_like_switch(&port->near))
			switch_for(reader->draft, &port->near, port->line);
		if (port->far.guid && looks_like_switch(&port->far))
			switch_for(reader->draft, &port->far, port->line);
	}
}

static bool add_port(struct draft *draft, struct port_line *line, GError **error)
{
	struct draft_node *node = line->node = node_for(draft, &line->near, line->line);
	struct draft_port *port = draft_port(node, line->near.number);

	if (port->facts.state)
		return draft_fail(draft, line->line, error,
				  "port %u of %s is listed twice; does the file hold two dumps, or "
				  "the fabric two nodes with one GUID?",
				  line->near.number, guid_label(line->near.guid).text);
	if (line->type == NODE_ROUTER)
		node->facts.type = NODE_ROUTER;
	node->is_described = true;
	line->facts.guid = port->facts.guid;
	line->facts.lid = port->facts.lid;
	port->facts = line->facts;
	port->has_silent_peer = !line->far.name && line->facts.state > PORT_DOWN;
	return draft_admit(draft, node, error);
}

static guint hash_ends(const void *data)
{
	const struct port_line *port = data;

	return (port->near.lid << 8 | port->near.number) ^ g_direct_hash(port->near.name) * 31 ^
	       g_direct_hash(port->far.name) * 17;
}

static bool is_same_end(const struct link_end *a, const struct link_end *b)
{
	return a->name == b->name && a->lid == b->lid && a->number == b->number;
}

static gboolean have_same_ends(const void *left, const void *right)
{
	const struct port_line *a = left, *b = right;

	return is_same_end(&a->near, &b->near) && is_same_end(&a->far, &b->far);
}

/* A far end without a line of its own, as after --switches-only, has no known GUID. */
static struct draft_node *unlisted_node(struct draft *draft, const struct port_line *port)
{
	const struct link_end *end = &port->far;
	g_autofree char *id =
		g_strdup_printf("%s %u", end->lid ? "lid" : "line", end->lid ?: port->line);
	struct draft_node *node = draft_node(draft, id, port->line);

	if (looks_like_switch(end))
		node->facts.type = NODE_SWITCH;
	node->facts.description = end->name;
	draft_port(node, node->facts.type == NODE_SWITCH ? 0 : end->number)->facts.lid = end->lid;
	return node;
}

static bool add_link(struct draft *draft, const struct port_line *port, GHashTable *by_ends,
		     GHashTable *by_lid, GError **error)
{
	const struct port_line *back = g_hash_table_lookup(
		by_ends, &(struct port_line){ .near = port->far, .far = port->near });
	struct draft_node *peer;

	if (port->far.guid) {
		peer = node_for(draft, &port->far, port->line);
	} else if (port->has_twin || (back && back->has_twin)) {
		draft_note_shortfall(draft, port->line,
				     "several nodes fit this link's far end; 'iblinkinfo -l' tells "
				     "them apart");
		return true;
	} else {
		peer = back ? back->node
			    : g_hash_table_lookup(by_lid, GUINT_TO_POINTER(port->far.lid));
		peer = peer ?: unlisted_node(draft, port);
	}
	return draft_link(draft, port->node, port->near.number, peer, port->far.number, port->line,
			  error);
}

static bool add_links(const struct iblinkinfo_reader *reader, GError **error)
{
	g_autoptr(GHashTable) by_ends = g_hash_table_new(hash_ends, have_same_ends);
	g_autoptr(GHashTable) by_lid = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < reader->ports->len; i++) {
		struct port_line *port = port_line_at(reader, i);
		struct port_line *twin = g_hash_table_lookup(by_ends, port);

		if (twin)
			twin->has_twin = port->has_twin = true;
		else if (port->far.name)
			g_hash_table_add(by_ends, port);
		if (port->near.lid && port->type == NODE_SWITCH)
			g_hash_table_insert(by_lid, GUINT_TO_POINTER(port->near.lid), port->node);
	}
	if (!g_hash_table_size(by_ends))
		draft_note_shortfall(reader->draft, reader->lines.number,
				     "the file lists no link that is up");
	for (guint i = 0; i < reader->ports->len; i++)
		if (port_line_at(reader, i)->far.name &&
		    !add_link(reader->draft, port_line_at(reader, i), by_ends, by_lid, error))
			return false;
	return true;
}

bool read_iblinkinfo(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(struct port_line));
	struct iblinkinfo_reader reader = { .draft = draft, .lines.rest = text, .ports = ports };

	for (const char *line; (line = lines_next(&reader.lines));) {
		read_line(&reader, line);
		if (!ports_are_within_limit(draft->path, ports->len, error))
			return false;
	}
	add_switches(&reader);
	for (guint i = 0; i < ports->len; i++)
		if (!add_port(draft, port_line_at(&reader, i), error))
			return false;
	if (!add_links(&reader, error))
		return false;
	draft_expect_all_described(draft);
	draft_expect_both_ends(draft);
	return true;
}
