/* What `ibvet topology --format json` writes. */
#include "import/readers.h"

#include "base/error.h"

#include <errno.h>
#include <json-c/json.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

static const char *text_of(json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value ? json_object_get_string(value) : "";
}

static const char *text_or_null(struct draft *draft, json_object *object, const char *key)
{
	return *text_of(object, key) ? draft_text(draft, text_of(object, key)) : NULL;
}

static uint16_t short_in(json_object *object, const char *key)
{
	return MIN(digits_value(text_of(object, key)), UINT16_MAX);
}

static void read_node(struct draft *draft, json_object *object)
{
	struct draft_node *node = draft_node(draft, text_of(object, "node"), 1);

	node->facts =
		(struct node){ .guid = hex_value(text_of(object, "guid")),
			       .system_guid = hex_value(text_of(object, "system_guid")),
			       .description = draft_text(draft, text_of(object, "description")),
			       .name = text_or_null(draft, object, "name"),
			       .firmware = text_or_null(draft, object, "firmware"),
			       .psid = text_or_null(draft, object, "psid"),
			       .vendor_id = hex_value(text_of(object, "vendor_id")),
			       .device_id = hex_value(text_of(object, "device_id")),
			       .type = node_type_from_initial(*text_of(object, "type")),
			       .port_count = MIN(digits_value(text_of(object, "ports")),
						 MAX_PORT_NUMBER) };
	if (node->facts.type == NODE_SWITCH)
		draft_port(node, 0)->facts.lid = short_in(object, "lid");
}

static bool read_link(struct draft *draft, json_object *object, GError **error)
{
	static const char *const keys[2][3] = { { "node", "port", "lid" },
						{ "peer_node", "peer_port", "peer_lid" } };
	struct draft_node *nodes[2];
	unsigned numbers[2];

	for (int end = 0; end < 2; end++) {
		nodes[end] = draft_find(draft, text_of(object, keys[end][0]));
		numbers[end] = digits_value(text_of(object, keys[end][1]));
		if (!nodes[end])
			return fail(error,
				    "%s: a link names node '%s', which is not among the nodes",
				    draft->path, text_of(object, keys[end][0]));
	}
	if (!draft_link(draft, nodes[0], numbers[0], nodes[1], numbers[1], 1, error))
		return false;
	for (int end = 0; end < 2; end++) {
		struct port *port = &draft_port(nodes[end], numbers[end])->facts;

		port->rate = (struct rate){ .lanes = lanes_from_name(text_of(object, "width")),
					    .speed = speed_from_name(text_of(object, "speed")) };
		port->mtu = short_in(object, "mtu");
		for (unsigned state = PORT_INIT; state <= PORT_ACTIVE; state++)
			if (!strcmp(text_of(object, "state"), port_state_name(state)))
				port->state = state;
		if (nodes[end]->facts.type != NODE_SWITCH)
			port->lid = short_in(object, keys[end][2]);
	}
	return true;
}

static json_object *array_in(json_object *root, const char *key)
{
	json_object *array = NULL;

	json_object_object_get_ex(root, key, &array);
	return json_object_is_type(array, json_type_array) ? array : NULL;
}

bool read_topology_json(struct draft *draft, char *text, GError **error)
{
	g_autoptr(json_tokener) tokener = json_tokener_new();
	const char *start = text + strcspn(text, "{");

	if (!*start)
		return fail(error, "%s holds no JSON object", draft->path);
	errno = 0;

	g_autoptr(json_object) root = json_tokener_parse_ex(tokener, start, (int)strlen(start) + 1);
	json_object *nodes = array_in(root, "nodes"), *links = array_in(root, "links"),
		    *scan = NULL;
	unsigned line = 1;

	for (const char *c = text; !root && *c && c < start + json_tokener_get_parse_end(tokener);
	     c++)
		line += *c == '\n';
	/* json-c before 0.17 has no code for that, and reports success. */
	if (!root && (errno == ENOMEM || json_tokener_get_error(tokener) == json_tokener_success))
		return fail(error, "there is not enough memory to read the JSON in %s",
			    draft->path);
	if (!root)
		return draft_fail(draft, line, error, "bad JSON: %s",
				  json_tokener_error_desc(json_tokener_get_error(tokener)));
	if (!nodes || !links)
		return fail(error,
			    "%s has no nodes and links; 'ibvet topology --format json' writes them",
			    draft->path);
	json_object_object_get_ex(root, "scan", &scan);
	draft->time_us = parse_dump_time(text_of(scan, "time"), "%FT%T");
	for (size_t i = 0; i < json_object_array_length(nodes); i++)
		read_node(draft, json_object_array_get_idx(nodes, i));
	for (size_t i = 0; i < json_object_array_length(links); i++)
		if (!read_link(draft, json_object_array_get_idx(links, i), error))
			return false;
	return true;
}
