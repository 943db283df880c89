#include "route/ways.h"

/* What is known of one switch for the target in hand. */
struct stop {
	uint32_t measured, queued; /* the last round in which it was */
	enum fate fate; /* of its static path */
	unsigned links; /* of that path */
	struct port_set onward; /* its sound exits to other switches */
};

struct explorer {
	const struct fabric *fabric;
	const struct shape *shape;
	struct ways *ways;
	struct stop *stops; /* by node */
	struct port_set *ungrouped; /* by node: the uplinks that are in no group */
	GArray *queue;
	GHashTable *faults; /* by port and flaw: 1 + the index */
	uint32_t round;
	struct route_target target;
	unsigned alike; /* how many LIDs the target stands for */
};

static struct port_set ungrouped_uplinks(const struct shape *shape, const struct fabric *fabric,
					 uint32_t node)
{
	struct port_set none = { 0 }, ungrouped = { 0 };
	bool has_grouped = false;

	if (!has_trusted_groups(node_at(fabric, node)))
		return none;

	struct port_set grouped = adaptive_grouped_ports(&node_at(fabric, node)->tables->adaptive);

	for_each_port_of(fabric, node, port) {
		if (!is_uplink(shape, fabric, port))
			continue;
		if (port_set_has(&grouped, port_at(fabric, port)->number))
			has_grouped = true;
		else
			port_set_add(&ungrouped, port_at(fabric, port)->number);
	}
	return has_grouped ? ungrouped : none;
}

bool is_ungrouped_uplink(const struct shape *shape, const struct fabric *fabric, uint32_t port)
{
	if (!is_uplink(shape, fabric, port))
		return false;

	struct port_set ungrouped = ungrouped_uplinks(shape, fabric, port_at(fabric, port)->node);

	return port_set_has(&ungrouped, port_at(fabric, port)->number);
}

static void note_fault(struct explorer *explorer, enum group_flaw flaw, struct step step)
{
	GArray *faults = explorer->ways->faults;
	void *key = GUINT_TO_POINTER(step.exit * FLAW_COUNT + flaw);
	guint place = GPOINTER_TO_UINT(g_hash_table_lookup(explorer->faults, key));

	if (!place) {
		struct group_fault fault = { flaw, step.fate, step.exit, explorer->target, 0 };

		place = g_array_append_val(faults, fault)->len;
		g_hash_table_insert(explorer->faults, key, GUINT_TO_POINTER(place));
	}
	g_array_index(faults, struct group_fault, place - 1).lids += explorer->alike;
}

static struct step static_step(const struct explorer *explorer, uint32_t node)
{
	return route_step(explorer->fabric, node, explorer->target.lid, explorer->target.port);
}

static const struct stop *measure(struct explorer *explorer, uint32_t node)
{
	struct stop *stop = &explorer->stops[node];

	if (stop->measured == explorer->round)
		return stop;
	stop->measured = explorer->round;
	for (stop->links = 1; stop->links <= MAX_HOPS; stop->links++) {
		struct step step = static_step(explorer, node);

		stop->fate = step.fate;
		if (step.fate != FATE_ONWARD)
			return stop;
		node = switch_behind(explorer->fabric, step.exit);
	}
	stop->fate = FATE_LOOP;
	return stop;
}

/* Off a tree a longer way may be meant, so only one that comes straight back is wrong. */
static bool leads_away(struct explorer *explorer, uint32_t node, uint32_t next)
{
	const struct stop *here = measure(explorer, node), *there = measure(explorer, next);

	if (there->fate == FATE_LOOP)
		return true;
	if (here->fate != FATE_DELIVERED || there->fate != FATE_DELIVERED ||
	    there->links < here->links)
		return false;
	return explorer->shape->tier_count ||
	       switch_behind(explorer->fabric, static_step(explorer, next).exit) == node;
}

static void enqueue(struct explorer *explorer, uint32_t node)
{
	if (explorer->stops[node].queued == explorer->round)
		return;
	explorer->stops[node].queued = explorer->round;
	explorer->stops[node].onward = (struct port_set){ 0 };
	g_array_append_val(explorer->queue, node);
}

static void follow(struct explorer *explorer, uint32_t node, struct step step)
{
	if (step.fate != FATE_ONWARD)
		return;
	port_set_add(&explorer->stops[node].onward, port_at(explorer->fabric, step.exit)->number);
	enqueue(explorer, switch_behind(explorer->fabric, step.exit));
}

/* Returns whether packets get any further by this port of a group. */
static bool try_port(struct explorer *explorer, uint32_t node, unsigned number)
{
	struct step step = route_exit(explorer->fabric, node, number, explorer->target.port);

	explorer->ways->is_used[step.exit] = true;
	if (step.fate == FATE_NO_LINK || step.fate == FATE_NOT_ACTIVE) {
		note_fault(explorer, FLAW_DEAD_PORT, step);
		return false;
	}
	if (step.fate > FATE_DELIVERED ||
	    (step.fate == FATE_ONWARD &&
	     leads_away(explorer, node, switch_behind(explorer->fabric, step.exit)))) {
		note_fault(explorer, FLAW_WRONG_PORT, step);
		return false;
	}
	follow(explorer, node, step);
	return true;
}

/* An uplink is missed only if it is as short a way as the static one. */
static void find_missed_uplinks(struct explorer *explorer, uint32_t node)
{
	const struct stop *here = measure(explorer, node);

	for_each_member(&explorer->ungrouped[node], number) {
		struct step step =
			route_exit(explorer->fabric, node, number, explorer->target.port);

		if (step.fate != FATE_ONWARD || here->fate != FATE_DELIVERED)
			continue;

		const struct stop *there =
			measure(explorer, switch_behind(explorer->fabric, step.exit));

		if (there->fate == FATE_DELIVERED && there->links < here->links)
			note_fault(explorer, FLAW_UNGROUPED_UPLINK, step);
	}
}

static void note_unknowns(struct explorer *explorer, uint32_t node, struct step step)
{
	const struct node *at = node_at(explorer->fabric, node);
	bool lacks_group =
		routes_adaptively(at) && step.exit != at->first_port &&
		at->tables->adaptive.state <= GROUPS_TRUSTED &&
		adaptive_group_number(&at->tables->adaptive, explorer->target.lid) == UNREAD_GROUP;

	if ((step.fate == FATE_UNKNOWN || lacks_group) && explorer->round == 1)
		g_array_append_val(explorer->ways->unread, node);
	explorer->ways->may_be_more |=
		step.fate == FATE_UNKNOWN || lacks_group || has_unknown_groups(at);
}

static void explore_switch(struct explorer *explorer, uint32_t node)
{
	const struct node *at = node_at(explorer->fabric, node);
	const struct port_group *group = group_of(at, explorer->target.lid);
	struct step step = static_step(explorer, node);
	bool has_other_way = false;

	note_unknowns(explorer, node, step);
	/* A forwarding loop is reported as what it is, and adds no turns. */
	if (step.fate == FATE_UNKNOWN || measure(explorer, node)->fate == FATE_LOOP)
		return;
	explorer->ways->is_used[step.exit] = true;
	follow(explorer, node, step);
	if (group) {
		explorer->ways->may_be_more |= !port_set_is_empty(&group->secondary);
		for_each_member(&group->ports, number)
			if (at->first_port + number != step.exit)
				has_other_way |= try_port(explorer, node, number);
		find_missed_uplinks(explorer, node);
	}
	if (step.fate > FATE_UNKNOWN)
		note_fault(explorer,
			   !has_other_way		    ? FLAW_DEAD_END
			   : step.fate == FATE_MISDELIVERED ? FLAW_WRONG_PORT
							    : FLAW_DEAD_PORT,
			   step);
}

static void add_turns(const struct explorer *explorer, uint32_t node, struct port_set *turns)
{
	const struct fabric *fabric = explorer->fabric;

	for_each_member(&explorer->stops[node].onward, number) {
		uint32_t entry = peer_of(fabric, port_index(fabric, node, number));

		port_set_merge(&turns[entry],
			       &explorer->stops[port_at(fabric, entry)->node].onward);
	}
}

static void explore_target(struct explorer *explorer, const GArray *leaves, struct port_set *turns)
{
	GArray *queue = g_array_set_size(explorer->queue, 0);

	explorer->round++;
	for (guint i = 0; i < leaves->len; i++)
		if (!lacks_plane_of(explorer->fabric, explorer->target.port,
				    g_array_index(leaves, uint32_t, i)))
			enqueue(explorer, g_array_index(leaves, uint32_t, i));
	for (guint i = 0; i < queue->len; i++)
		explore_switch(explorer, g_array_index(queue, uint32_t, i));
	for (guint i = 0; turns && i < queue->len; i++)
		add_turns(explorer, g_array_index(queue, uint32_t, i), turns);
}

/* Returns the same number for two targets only if the switch sends them on in the same ways. */
static uint64_t choice_at(const struct fabric *fabric, uint32_t node, struct route_target target)
{
	const struct node *at = node_at(fabric, node);
	const struct port_group *group = group_of(at, target.lid);
	unsigned number = tables_route(at->tables, target.lid);
	struct step step = route_step(fabric, node, target.lid, target.port);

	if (step.fate == FATE_DELIVERED && !(group && may_choose_port(at, target.lid)))
		return 0;
	if (!group)
		return 1 + number;
	return (uint64_t)(1 + adaptive_group_number(&at->tables->adaptive, target.lid)) << 16 |
	       (step.fate == FATE_ONWARD && port_set_has(&group->ports, number) ? 0 : 1 + number);
}

/*
 * Returns for each target a hash of what all switches do with it. The hosts of one leaf mostly
 * share their groups, so that one of them can stand for all. The caller frees the array.
 */
static uint64_t *hash_choices(const struct fabric *fabric, const GArray *targets)
{
	uint64_t *hashes = g_new0(uint64_t, targets->len + 1);

	for_each_node(fabric, node) {
		for (guint i = 0; node_at(fabric, node)->tables && i < targets->len; i++) {
			uint64_t hash = (hashes[i] + 1 +
					 choice_at(fabric, node, route_target_at(targets, i))) *
					0x9e3779b97f4a7c15;

			hashes[i] = hash ^ hash >> 29;
		}
	}
	return hashes;
}

static void explore_targets(struct explorer *explorer, const GArray *leaves, const GArray *targets,
			    struct port_set *turns)
{
	g_autofree uint64_t *hashes = hash_choices(explorer->fabric, targets);
	g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (guint i = 0; i < targets->len; i++) {
		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &hashes[i]));

		g_hash_table_insert(counts, &hashes[i], GUINT_TO_POINTER(count + 1));
	}
	for (guint i = 0; i < targets->len; i++) {
		explorer->alike = GPOINTER_TO_UINT(g_hash_table_lookup(counts, &hashes[i]));
		explorer->target = route_target_at(targets, i);
		if (g_hash_table_remove(counts, &hashes[i]))
			explore_target(explorer, leaves, turns);
	}
}

struct ways *ways_new(const struct fabric *fabric, const struct shape *shape, const GArray *leaves,
		      const GArray *targets, struct port_set *turns)
{
	g_autofree struct stop *stops = g_new0(struct stop, fabric->nodes->len);
	g_autofree struct port_set *ungrouped = g_new0(struct port_set, fabric->nodes->len);
	g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) faults = g_hash_table_new(NULL, NULL);
	struct ways *ways = g_new(struct ways, 1);

	*ways = (struct ways){ .is_used = g_new0(bool, fabric->ports->len),
			       .faults = g_array_new(false, false, sizeof(struct group_fault)),
			       .unread = g_array_new(false, false, sizeof(uint32_t)) };
	for_each_node(fabric, node)
		ungrouped[node] = ungrouped_uplinks(shape, fabric, node);
	explore_targets(&(struct explorer){ fabric, shape, ways, stops, ungrouped, queue,
					    .faults = faults },
			leaves, targets, turns);
	return ways;
}

void ways_free(struct ways *ways)
{
	if (!ways)
		return;
	g_free(ways->is_used);
	g_array_unref(ways->faults);
	g_array_unref(ways->unread);
	g_free(ways);
}

const char *group_fault_text(const struct group_fault *fault)
{
	switch (fault->fate) {
	case FATE_ONWARD:
		return "leads away from the destination";
	case FATE_MISDELIVERED:
		return "leads to another device than the destination";
	case FATE_NOT_ACTIVE:
		return "is not Active";
	default:
		return "has no link";
	}
}
