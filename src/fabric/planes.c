#include "fabric/planes.h"

#include "fabric/names.h"

#include <string.h>

enum {
	DEVICE_QUANTUM_3 = 0xd2f4,
	MOST_LANES_OF_A_PLANE = 2,
};

unsigned plane_in_description(const char *description)
{
	struct switch_description parts;
	guint64 plane;

	/* A Q3200 has two chips as well, but each is a switch of its own. */
	return parse_switch_description(description, &parts) &&
			       g_str_has_prefix(parts.model, "Q34") && *parts.board == 'U' &&
			       g_ascii_string_to_unsigned(parts.board + 1, 10, 1, MAX_PLANES,
							  &plane, NULL)
		       ? plane
		       : 0;
}

/* For models that we do not know by name. */
static bool looks_like_a_plane(const struct fabric *fabric, uint32_t index)
{
	const struct node *node = node_at(fabric, index);
	unsigned narrow = 0, links = 0;

	if (node->device_id != DEVICE_QUANTUM_3 || node->port_count < FRONT_PORTS ||
	    !node->system_guid || strstr(node->description, ":Q32"))
		return false;
	for_each_port_of(fabric, index, port) {
		links += peer_of(fabric, port) != NONE;
		narrow += peer_of(fabric, port) != NONE && link_rate(fabric, port).lanes == 1;
	}
	return 2 * narrow > links;
}

static char *system_key(const struct node *node)
{
	return node->system_guid ? g_strdup(guid_label(node->system_guid).text)
				 : g_strndup(node->description, strcspn(node->description, ":"));
}

static void number_chips(struct fabric *fabric, const GArray *members)
{
	uint32_t chips[MAX_PLANES] = { NONE, NONE, NONE, NONE };
	const struct node *first = node_at(fabric, g_array_index(members, uint32_t, 0));
	bool is_named = plane_in_description(first->description);
	unsigned count = is_named ? MAX_PLANES : members->len;

	if (count < 2 || members->len > MAX_PLANES)
		return;
	for (guint i = 0; i < members->len; i++) {
		uint32_t index = g_array_index(members, uint32_t, i);
		const struct node *node = node_at(fabric, index);
		unsigned plane = is_named ? plane_in_description(node->description) : i + 1;

		if (!plane || chips[plane - 1] != NONE || node->port_count != first->port_count)
			return;
		chips[plane - 1] = index;
	}
	for (unsigned plane = 1; plane <= count; plane++) {
		if (chips[plane - 1] == NONE)
			continue;

		struct node *node = node_at(fabric, chips[plane - 1]);

		node->plane = plane;
		node->plane_count = count;
		memcpy(node->chips, chips, sizeof(chips));
	}
}

static void find_chips(struct fabric *fabric)
{
	g_autoptr(GHashTable) systems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      (GDestroyNotify)g_array_unref);
	GHashTableIter iterator;
	GArray *members;

	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		if (node->type != NODE_SWITCH ||
		    !(plane_in_description(node->description) || looks_like_a_plane(fabric, index)))
			continue;

		g_autofree char *key = system_key(node);

		if (!(members = g_hash_table_lookup(systems, key))) {
			members = g_array_new(false, false, sizeof(uint32_t));
			g_hash_table_insert(systems, g_steal_pointer(&key), members);
		}
		g_array_append_val(members, index);
	}
	g_hash_table_iter_init(&iterator, systems);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&members))
		number_chips(fabric, members);
}

/* Whether its linked ports have one GUID within each run of `size`, and another in the next. */
static bool has_ports_of_size(const struct fabric *fabric, uint32_t node, unsigned size)
{
	const struct port *last = NULL;
	bool has_planes = false;

	for_each_port_of(fabric, node, index) {
		const struct port *port = port_at(fabric, index);

		if (port->peer == NONE)
			continue;

		bool is_sibling = last && (last->number - 1) / size == (port->number - 1) / size;

		if (link_rate(fabric, index).lanes > MOST_LANES_OF_A_PLANE ||
		    (last && port->guid && is_sibling != (last->guid == port->guid)))
			return false;
		has_planes |= node_of(fabric, port->peer)->plane ||
			      (is_sibling && port->guid && last->lid == port->lid);
		last = port;
	}
	return has_planes;
}

/* Every plane of its port answers for a subnet manager. */
static void list_managers_once(struct fabric *fabric)
{
	for (uint32_t i = fabric->managers->len; i--;)
		for (uint32_t better = 0; better < i; better++)
			if (is_same_end_port(fabric, manager_at(fabric, better)->port,
					     manager_at(fabric, i)->port)) {
				g_array_remove_index(fabric->managers, i);
				break;
			}
}

void fabric_find_planes(struct fabric *fabric)
{
	find_chips(fabric);
	for_each_node(fabric, index) {
		struct node *node = node_at(fabric, index);

		/* The kernel numbers the planes of one port in a row: smi_to_native_portnum(). */
		for (unsigned size = MAX_PLANES;
		     node->type == NODE_ADAPTER && !node->plane_count && size > 1; size /= 2)
			if (node->port_count % size == 0 && has_ports_of_size(fabric, index, size))
				node->plane_count = size;
		fabric->has_planes |= node->plane_count > 0;
	}
	if (fabric->has_planes)
		list_managers_once(fabric);
}

uint32_t lead_chip(const struct fabric *fabric, uint32_t index)
{
	const struct node *node = node_at(fabric, index);

	for (unsigned i = 0; i < node->plane; i++)
		if (node->chips[i] != NONE)
			return node->chips[i];
	return index;
}

bool link_joins_chips(const struct fabric *fabric, uint32_t port)
{
	uint32_t peer = peer_of(fabric, port);

	if (peer == NONE)
		return false;

	const struct node *a = node_of(fabric, port), *b = node_of(fabric, peer);

	if (a->plane && b->plane)
		return a != b && !memcmp(a->chips, b->chips, sizeof(a->chips));
	return (a->plane || b->plane) && (a->type == NODE_ROUTER || b->type == NODE_ROUTER) &&
	       a->system_guid == b->system_guid;
}

unsigned plane_of(const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);
	unsigned number = port_at(fabric, port)->number;

	if (!node->plane_count || !number)
		return 0;
	if (node->type != NODE_SWITCH)
		return (number - 1) % node->plane_count + 1;
	return number <= FRONT_PORTS && !link_joins_chips(fabric, port) ? node->plane : 0;
}

struct planes planes_of(const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);
	unsigned plane = plane_of(fabric, port);
	struct planes planes = { plane ? node->plane_count : 1, { port } };

	for (unsigned i = 0; plane && i < planes.count; i++)
		if (node->type != NODE_SWITCH)
			planes.ports[i] = port - (plane - 1) + i;
		else if (node->chips[i] == NONE)
			planes.ports[i] = NONE;
		else
			planes.ports[i] =
				port_index(fabric, node->chips[i], port_at(fabric, port)->number);
	return planes;
}

uint32_t next_plane(const struct fabric *fabric, uint32_t port, uint32_t *cursor)
{
	struct planes planes = planes_of(fabric, port);

	while (*cursor < planes.count)
		if (planes.ports[(*cursor)++] != NONE)
			return planes.ports[*cursor - 1];
	return NONE;
}

uint32_t lead_plane(const struct fabric *fabric, uint32_t port)
{
	uint32_t cursor = 0;

	return port == NONE || !fabric->has_planes ? port : next_plane(fabric, port, &cursor);
}

uint32_t linked_plane(const struct fabric *fabric, uint32_t port)
{
	for_each_plane(fabric, port, plane)
		if (peer_of(fabric, plane) != NONE)
			return plane;
	return NONE;
}

bool lacks_plane_of(const struct fabric *fabric, uint32_t port, uint32_t chip)
{
	if (!node_at(fabric, chip)->plane || !plane_of(fabric, port))
		return false;
	for_each_plane(fabric, port, plane)
		if (peer_of(fabric, plane) != NONE &&
		    node_of(fabric, peer_of(fabric, plane))->plane == node_at(fabric, chip)->plane)
			return false;
	return true;
}
