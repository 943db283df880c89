/* ibnetdiscover's default output: a record for each node, with a line for each of its links. */
#include "import/readers.h"

#include <string.h>

/* Around a port number: "[ext 5]" in grouped output, a label in ibdiagnet's, and a port GUID. */
#define PORT_NOTES "((?:\\s*(?:\\[ext\\s*\\d+\\]|\\([^)]*\\)))*)"

struct ibnetdiscover_reader {
	struct draft *draft;
	struct lines lines;
	struct node next; /* from the key=value lines before a record */
	uint64_t next_port_guid, origin_guid, origin_port_guid;
	struct draft_node *node;
	bool record_is_damaged; /* so its links belong to no known node */
	GPtrArray *silent_routes;
};

static void read_setting(struct ibnetdiscover_reader *reader, char **groups)
{
	uint64_t value = hex_value(groups[2]);

	if (!g_ascii_strcasecmp(groups[1], "vendid")) {
		reader->next.vendor_id = value;
	} else if (!g_ascii_strcasecmp(groups[1], "devid")) {
		reader->next.device_id = value;
	} else if (!g_ascii_strcasecmp(groups[1], "sysimgguid")) {
		reader->next.system_guid = value;
	} else {
		reader->next.guid = value;
		reader->next_port_guid = hex_value(groups[3]);
	}
}

static struct draft_node *mention(struct ibnetdiscover_reader *reader, const char *id)
{
	struct draft_node *node = draft_find(reader->draft, id);

	if (node)
		return node;

	g_auto(GStrv) groups = pattern_match(PATTERN("^([HSR])-([[:xdigit:]]{16})"), id);

	node = draft_node(reader->draft, id, reader->lines.number);
	if (groups) {
		node->facts.guid = hex_value(groups[2]);
		node->facts.type = node_type_from_initial(*groups[1]);
	}
	return node;
}

/*
 * A description may hold quotes itself, so it reaches to the last one. Returns what follows, or
 * NULL.
 */
static char *cut_description(char *comment, char **description)
{
	char *open = strchr(comment, '"'), *close = strrchr(comment, '"');

	*description = NULL;
	if (open == close)
		return open ? NULL : comment;
	*open = *close = '\0';
	*description = open + 1;
	return close + 1;
}

static unsigned number_after(const char *text, const char *word)
{
	const char *found = strcasestr(text, word);

	return found ? digits_value(found + strlen(word)) : 0;
}

static void set_address(struct draft_port *port, const char *text)
{
	port->facts.lid = MIN(number_after(text, "lid"), UINT16_MAX);
	port->facts.lmc = MIN(number_after(text, "lmc"), 7);
}

static bool read_record(struct ibnetdiscover_reader *reader, char **groups, GError **error)
{
	struct draft *draft = reader->draft;
	struct draft_node *node = mention(reader, groups[3]);
	unsigned line = reader->lines.number, port_count = digits_value(groups[2]);
	char *description, *rest = cut_description(groups[4], &description);

	if (node->is_described)
		return draft_fail(
			draft, line, error,
			"%s already has a record on line %u; does the file hold two dumps?",
			groups[3], node->line);
	if (!port_count || port_count > MAX_PORT_NUMBER || port_count + 1 < node->ports->len)
		return draft_fail(draft, line, error,
				  "%s cannot have %u ports, with what is linked to it", groups[3],
				  port_count);
	if (!rest)
		draft_note_shortfall(draft, line, "the line breaks off in the description");
	if (rest && !description) { /* before 2007 it had no quotes */
		g_auto(GStrv) bare = pattern_match(
			PATTERN("^(.*?)((?:\\s+(?:base port|enhanced port|lid) .*)?)$"), rest);

		reader->next.description =
			draft_text(draft, bare && *bare[1] ? bare[1] : groups[3]);
	} else {
		reader->next.description =
			description ? draft_text(draft, description) : node->facts.description;
	}
	/* ibdiagnet 2.6 gives the system's GUID in place of the node's, which the ID still has. */
	if (!reader->next.guid ||
	    (reader->next.guid == reader->next.system_guid && node->facts.guid))
		reader->next.guid = node->facts.guid;
	reader->next.type = node_type_from_initial(*groups[1]);
	reader->next.port_count = port_count;
	reader->next.enhanced_port0 = rest && strcasestr(rest, "enhanced port");
	node->facts = reader->next;
	node->is_described = true;
	node->line = line;
	if (node->facts.type == NODE_SWITCH) {
		draft_port(node, 0)->facts.guid = reader->next_port_guid;
		if (rest)
			set_address(draft_port(node, 0), rest);
	}
	reader->node = node;
	reader->record_is_damaged = false;
	reader->next = (struct node){ 0 };
	reader->next_port_guid = 0;
	return draft_admit(draft, node, error);
}

static void set_port_guid(struct draft_node *node, unsigned number, const char *notes)
{
	const char *last = strrchr(notes, '(');

	if (last && node->facts.type != NODE_SWITCH)
		draft_port(node, number)->facts.guid = hex_value(last + 1);
}

static struct rate rate_in(const char *text)
{
	g_auto(GStrv) groups = pattern_match(PATTERN("\\b(\\d+)x\\s?(\\w*)"), text);

	return groups ? (struct rate){ .lanes = lanes_from_name(groups[1]),
				       .speed = speed_from_name(groups[2]) }
		      : (struct rate){ 0 };
}

static bool read_link(struct ibnetdiscover_reader *reader, char **groups, GError **error)
{
	struct draft *draft = reader->draft;
	struct draft_node *node = reader->node, *peer = mention(reader, groups[3]);
	unsigned line = reader->lines.number, number = digits_value(groups[1]),
		 peer_number = digits_value(groups[4]);
	char *description, *rest = cut_description(groups[6], &description);

	if (!node)
		return draft_fail(draft, line, error,
				  "this link comes before any Switch or Ca line; is the file's "
				  "start missing?");
	if (!draft_link(draft, node, number, peer, peer_number, line, error))
		return false;
	set_port_guid(node, number, groups[2]);
	set_port_guid(peer, peer_number, groups[5]);
	if (node->facts.type != NODE_SWITCH)
		set_address(draft_port(node, number), groups[6]);

	struct rate rate = rate_in(rest ? rest : "");

	draft_port(node, number)->facts.rate = rate;
	if (!rest || (lines_broke_off(&reader->lines) && !rate.speed))
		draft_note_shortfall(draft, line, "the line breaks off");
	if (description && !peer->is_described) {
		peer->facts.description = draft_text(draft, description);
		set_address(draft_port(peer, peer->facts.type == NODE_SWITCH ? 0 : peer_number),
			    rest);
	}
	return true;
}

static void read_remark(struct ibnetdiscover_reader *reader, const char *line)
{
	g_auto(GStrv) groups =
		pattern_match(PATTERN("generated on (.*)|Initiated from node (\\w+) port "
				      "(\\w+)|dlid \\d+; ([\\d,]+) Attr 0x11:0\\) bad status"),
			      line);

	if (!groups)
		return;
	if (*groups[1])
		reader->draft->time_us = parse_dump_time(groups[1], "%a %b %d %T %Y");
	if (*groups[2]) {
		reader->origin_guid = hex_value(groups[2]);
		reader->origin_port_guid = hex_value(groups[3]);
	}
	if (*groups[4])
		g_ptr_array_add(reader->silent_routes, g_strdup(groups[4]));
}

static bool read_line(struct ibnetdiscover_reader *reader, const char *line, GError **error)
{
	g_auto(GStrv) groups = NULL;

	if (*line == '[') {
		groups = pattern_match(PATTERN("^\\[(\\d+)\\]" PORT_NOTES
					       "\\s*\"([^\"]+)\"\\s*\\[(\\d+)\\]" PORT_NOTES
					       "[^#]*#?(.*)"),
				       line);
		if (groups)
			return reader->record_is_damaged || read_link(reader, groups, error);
	} else if ((groups = pattern_match(
			    PATTERN("^(Switch|Hca|Ca|Rt)\\s*(\\d+)\\s*\"([^\"]+)\"[^#]*#?(.*)"),
			    line))) {
		return read_record(reader, groups, error);
	} else if ((groups = pattern_match(PATTERN("^(vendid|devid|sysimgguid|switchguid|caguid|"
						   "rtguid)\\s*=\\s*(\\w+)(?:\\((\\w+))?"),
					   line))) {
		read_setting(reader, groups);
		return true;
	}
	if (g_regex_match(PATTERN("^\\[\\d+\\](?![-+ ] "
				  "+(Done|Exit|\\d))|^(Switch|Hca|Ca|Rt)\\s*\\d+\\s*\""),
			  line, 0, NULL)) {
		draft_note_shortfall(reader->draft, reader->lines.number, DAMAGED_LINE);
		if (*line != '[') {
			reader->record_is_damaged = true;
			reader->next = (struct node){ 0 };
		}
	} else {
		read_remark(reader, line); /* or a prompt, a warning, a heading */
	}
	return true;
}

static void find_origin(const struct ibnetdiscover_reader *reader)
{
	struct draft *draft = reader->draft;

	for (guint i = 0; reader->origin_guid && i < draft->nodes->len; i++) {
		struct draft_node *node = draft->nodes->pdata[i];

		for (unsigned number = 0;
		     node->facts.guid == reader->origin_guid && number < node->ports->len; number++)
			if (draft_port(node, number)->facts.guid == reader->origin_port_guid) {
				draft->origin = node;
				draft->origin_port = number;
			}
	}
}

/*
 * ibnetdiscover's warning of a NodeInfo query that timed out gives the route that it took:
 * "0,1,31".
 */
static void mark_silent_port(const struct draft *draft, const char *route)
{
	g_auto(GStrv) hops = g_strsplit(route, ",", MAX_HOPS + 1);
	struct draft_node *node = draft->origin;

	for (char **hop = hops + 1; node && *hop; hop++) {
		unsigned number = digits_value(*hop);

		if (!number || number > node->facts.port_count)
			return;
		if (!hop[1])
			draft_port(node, number)->has_silent_peer = true;
		node = draft_port(node, number)->peer;
	}
}

static bool record_is_whole(const struct ibnetdiscover_reader *reader, struct draft_node *node)
{
	/* Only the node that the run started from can be found without a link. */
	bool is_reachable = node->facts.guid == reader->origin_guid;

	for (unsigned number = 0; number < node->ports->len; number++) {
		const struct draft_port *port = draft_port(node, number);

		if (port->peer && !port->is_listed)
			return false;
		is_reachable |= port->peer != NULL;
	}
	return is_reachable;
}

bool read_ibnetdiscover(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GPtrArray) silent_routes = g_ptr_array_new_with_free_func(g_free);
	struct ibnetdiscover_reader reader = { .draft = draft,
					       .lines.rest = text,
					       .silent_routes = silent_routes };

	for (const char *line; (line = lines_next(&reader.lines));)
		if (*line && !read_line(&reader, line, error))
			return false;
	draft_expect_all_described(draft);
	if (reader.node && !record_is_whole(&reader, reader.node))
		draft_note_shortfall(draft, reader.node->line,
				     "the file seems cut short in this record");
	if (reader.next.guid || reader.next.vendor_id)
		draft_note_shortfall(draft, reader.lines.number,
				     "the file is cut short at the start of a record");
	find_origin(&reader);
	for (guint i = 0; i < silent_routes->len; i++)
		mark_silent_port(draft, silent_routes->pdata[i]);
	return true;
}
