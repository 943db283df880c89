#include "route/path.h"

static const struct {
	const char *name, *text;
} fates[] = {
	[FATE_ONWARD] = { "onward", "go on" },
	[FATE_DELIVERED] = { "delivered", "arrive" },
	[FATE_UNKNOWN] = { "unknown", "reach a switch whose table is not known" },
	[FATE_NO_ENTRY] = { "no_entry", "end at a switch whose table has no entry for them" },
	[FATE_NO_SUCH_PORT] = { "no_such_port", "lead to a port that the switch does not have" },
	[FATE_NO_LINK] = { "no_link",
			   "lead into a port that has no link, or no neighbour that answers" },
	[FATE_NOT_ACTIVE] = { "not_active", "lead into a link that is not Active" },
	[FATE_MISDELIVERED] = { "misdelivered", "lead to another device than their destination" },
	[FATE_LOOP] = { "loop", "go round in a circle" },
};

const char *fate_text(enum fate fate)
{
	return fates[fate].text;
}

const char *fate_name(enum fate fate)
{
	return fates[fate].name;
}

static struct step leave_source(const struct fabric *fabric, uint32_t source, uint32_t destination)
{
	uint32_t peer = peer_of(fabric, source);
	enum port_state state = link_state(fabric, source);

	if (peer == NONE)
		return (struct step){ FATE_NO_LINK, source };
	if (state && state < PORT_ACTIVE)
		return (struct step){ FATE_NOT_ACTIVE, source };
	if (peer == destination)
		return (struct step){ FATE_DELIVERED, source };
	return (struct step){ on_switch(fabric, peer) ? FATE_ONWARD : FATE_MISDELIVERED, source };
}

struct path path_trace(const struct fabric *fabric, uint32_t source, uint32_t destination,
		       unsigned lid)
{
	struct path path = { .exits = g_array_new(false, false, sizeof(uint32_t)),
			     .fate = FATE_DELIVERED,
			     .last = source };
	g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);

	for (uint32_t at = source; at != destination; at = peer_of(fabric, path.last)) {
		struct node *node = node_of(fabric, at);

		if (!g_hash_table_add(visited, node)) {
			path.fate = FATE_LOOP;
			break;
		}

		struct step step =
			node->type == NODE_SWITCH
				? route_step(fabric, port_at(fabric, at)->node, lid, destination)
				: leave_source(fabric, at, destination);

		path.fate = step.fate;
		path.last = step.exit;
		path.is_adaptive |= may_choose_port(node, lid);
		if (peer_of(fabric, step.exit) != NONE && step.fate != FATE_NOT_ACTIVE)
			g_array_append_val(path.exits, step.exit);
		if (step.fate != FATE_ONWARD)
			break;
	}
	return path;
}

void path_clear(struct path *path)
{
	g_clear_pointer(&path->exits, g_array_unref);
}
