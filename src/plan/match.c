/* Devices are matched by GUID, then by name, and what is left by where it is cabled. */
#include "plan/match.h"

#include "fabric/cages.h"
#include "fabric/joined.h"
#include "fabric/names.h"
#include "plan/directory.h"

#include <string.h>

struct matcher {
	struct plan_match *match;
	const struct fabric *fabric;
	const struct directory *directory;
	bool *taken, *depleted; /* for each node */
};

/* In a table that holds indices plus 1. NONE if it is not there. */
static uint32_t index_of(GHashTable *table, const char *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(table, key)) - 1;
}

static unsigned port_number(const struct plan_end *end, const struct node *node)
{
	return end->port + (end->is_interface && node->type != NODE_SWITCH);
}

static bool names_only_a_system(const struct plan_end *end)
{
	return !end->guid && !end->is_unnamed && is_generic_part(end->part);
}

/* Hosts of which one adapter is there, while the plan counts more ports than that one has. */
static void find_depleted_hosts(struct matcher *matcher, const struct plan *plan)
{
	for (guint i = 0; i < 2 * plan->cables->len; i++) {
		const struct plan_end *end = &plan_cable_at(plan, i / 2)->ends[i % 2];
		uint32_t index = names_only_a_system(end) && !end->part
					 ? directory_find_system(matcher->directory, end)
					 : NONE;
		const struct node *node = index < SEVERAL ? node_at(matcher->fabric, index) : NULL;

		if (node && node->type == NODE_ADAPTER && port_number(end, node) > node->port_count)
			matcher->depleted[index] = true;
	}
}

static bool means_any_adapter(const struct matcher *matcher, const struct plan_end *end)
{
	uint32_t node =
		names_only_a_system(end) ? directory_find_system(matcher->directory, end) : NONE;

	if (node < SEVERAL)
		return matcher->depleted[node] && !end->part;
	return node == SEVERAL && directory_find_name(matcher->directory, end) >= SEVERAL;
}

static uint32_t device_for(struct matcher *matcher, GHashTable *known, const struct plan_end *end)
{
	struct plan_match *match = matcher->match;
	bool is_any = means_any_adapter(matcher, end);
	g_autofree char *device = plan_device_key(end);
	char *key = g_strdup_printf("%s %u", device, is_any ? end->port : 0);
	uint32_t index = index_of(known, key);

	if (index == NONE) {
		index = match->devices->len;
		g_array_append_vals(match->devices,
				    &(struct planned_device){
					    .end = end, .node = NONE, .is_any_adapter = is_any },
				    1);
	}
	if (end->guid)
		planned_device_at(match, index)->end = end;
	g_hash_table_insert(known, key, GUINT_TO_POINTER(index + 1));
	return index;
}

static struct label end_key(uint32_t device, const struct plan_end *end)
{
	return label_printf("%u:%u:%s", device, end->port, end->cage ? end->cage : "");
}

/* A line that gives a cable again may be the one with its rate, label or racks. */
static void add_details(struct planned_link *link, const struct planned_link *again,
			bool is_reversed)
{
	struct plan_cable *cable = &link->cable;

	cable->rate.lanes = MAX(cable->rate.lanes, again->cable.rate.lanes);
	cable->rate.speed = MAX(cable->rate.speed, again->cable.rate.speed);
	cable->gbps = MAX(cable->gbps, again->cable.gbps);
	if (!cable->label)
		cable->label = again->cable.label;
	for (int side = 0; side < 2; side++)
		if (!cable->ends[side].location)
			cable->ends[side].location = again->cable.ends[side ^ is_reversed].location;
}

static void list_links(struct matcher *matcher, const struct plan *plan)
{
	struct plan_match *match = matcher->match;
	g_autoptr(GHashTable) devices =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < plan->cables->len; i++) {
		struct planned_link link = { .cable = *plan_cable_at(plan, i),
					     .listed_at = i,
					     .ports = { NONE, NONE } };
		struct label keys[2];

		for (int end = 0; end < 2; end++) {
			link.devices[end] =
				device_for(matcher, devices, &plan_cable_at(plan, i)->ends[end]);
			keys[end] = end_key(link.devices[end], &link.cable.ends[end]);
		}

		int first = strcmp(keys[0].text, keys[1].text) > 0;
		char *key = g_strjoin(" ", keys[first].text, keys[!first].text, NULL);
		uint32_t earlier = index_of(seen, key);

		if (earlier != NONE) {
			struct planned_link *known = planned_link_at(match, earlier);

			add_details(known, &link, known->devices[0] != link.devices[0]);
			g_free(key);
			continue;
		}
		g_hash_table_insert(seen, key, GUINT_TO_POINTER(match->links->len + 1));
		g_array_append_val(match->links, link);
		for (int end = 0; end < 2; end++) {
			struct planned_device *device = planned_device_at(match, link.devices[end]);

			device->cable_count++;
			device->highest_port = MAX(device->highest_port, link.cable.ends[end].port);
		}
	}
}

static bool is_in_system(const struct matcher *matcher, const struct plan_end *end, uint32_t node)
{
	g_auto(GStrv) aliases = node_aliases(node_at(matcher->fabric, node));
	g_autofree char *wanted = end->system ? plan_host_key(end->system) : NULL;

	for (char **alias = aliases + NODE_OWN_ALIASES; wanted && *alias; alias++) {
		g_autofree char *key = plan_host_key(*alias);

		if (!strcmp(key, wanted))
			return true;
	}
	return false;
}

static void assign(struct matcher *matcher, struct planned_device *device, uint32_t index)
{
	const struct node *node = node_at(matcher->fabric, index);
	const struct plan_end *end = device->end;
	uint32_t named = directory_find_name(matcher->directory, end);
	/* The plan does not say which adapter, or says it in words that the fabric does not use. */
	bool is_vague = end->system && directory_find_system(matcher->directory, end) != NONE &&
			is_generic_part(end->part) && is_in_system(matcher, end, index);

	device->node = index;
	device->is_renamed = named != index && named != SEVERAL && !is_vague && !end->is_unnamed &&
			     !is_factory_description(node->description);
	matcher->taken[index] = true;
}

static void match_by_identity(struct matcher *matcher)
{
	const struct plan_match *match = matcher->match;
	g_autofree bool *taken_by_guid = NULL;

	for (guint i = 0; i < match->devices->len; i++) {
		struct planned_device *device = planned_device_at(match, i);
		uint32_t node = directory_find_guid(matcher->directory, device->end->guid);

		if (node < SEVERAL)
			assign(matcher, device, node);
	}
	taken_by_guid = g_memdup2(matcher->taken, matcher->fabric->nodes->len);
	for (guint i = 0; i < match->devices->len; i++) {
		struct planned_device *device = planned_device_at(match, i);
		uint32_t node = device->node == NONE && !device->is_any_adapter
					? directory_find_name(matcher->directory, device->end)
					: NONE;

		/* Several files may each name one node in their own way. */
		if (node < SEVERAL && !(device->end->guid && taken_by_guid[node]))
			assign(matcher, device, node);
	}
}

/* Whether some label that the plan has for this device only fits with the chip's number first. */
static bool puts_chip_first(const struct matcher *matcher, const struct planned_device *device)
{
	const struct plan_match *match = matcher->match;

	for (guint i = 0; i < match->links->len; i++)
		for (int side = 0; side < 2; side++) {
			const struct planned_link *link = planned_link_at(match, i);
			const char *cage = link->cable.ends[side].cage;

			if (cage && planned_device_at(match, link->devices[side]) == device &&
			    port_by_label(matcher->fabric, device->node, cage) == NONE &&
			    port_by_chip_label(matcher->fabric, device->node, cage) != NONE)
				return true;
		}
	return false;
}

/* On a split Quantum, "1/2" is the second half of cage 1 or, with the chip's number, cage 2. */
static uint32_t port_by_cage(const struct matcher *matcher, const struct planned_device *device,
			     const char *cage)
{
	uint32_t plain = port_by_label(matcher->fabric, device->node, cage);
	uint32_t with_chip = port_by_chip_label(matcher->fabric, device->node, cage);

	if (plain == NONE || with_chip == NONE || plain == with_chip)
		return plain == NONE ? with_chip : plain;
	return puts_chip_first(matcher, device) ? with_chip : plain;
}

static uint32_t resolve_port(const struct matcher *matcher, const struct planned_link *link,
			     int side)
{
	const struct fabric *fabric = matcher->fabric;
	const struct planned_device *device =
		planned_device_at(matcher->match, link->devices[side]);
	const struct plan_end *end = &link->cable.ends[side];

	if (device->node == NONE)
		return NONE;

	const struct node *node = node_at(fabric, device->node);
	unsigned number = port_number(end, node);
	/* "Server 1, IB Port 3" counts the host's ports, not its adapter's. */
	bool counts_adapters =
		device->is_any_adapter || (device->cable_count == 1 && number > node->port_count);

	if (node->type != NODE_SWITCH && (!end->port || counts_adapters))
		return node_main_port(fabric, device->node);
	if (end->cage)
		return port_by_cage(matcher, device, end->cage);
	return number && number <= node->port_count ? port_index(fabric, device->node, number)
						    : NONE;
}

/* That a node sits where a planned device's cables should lead. */
struct vote {
	uint32_t device, node;
	unsigned count;
};

static int compare_votes(const void *left, const void *right)
{
	const struct vote *a = left, *b = right;
	int order = COMPARE(b->count, a->count);

	if (!order)
		order = COMPARE(a->device, b->device);
	return order ? order : COMPARE(a->node, b->node);
}

/* Sorted, most votes first. `voters` counts for each device the planned ports that have a link. */
static GArray *gather_votes(const struct matcher *matcher, unsigned *voters)
{
	const struct plan_match *match = matcher->match;
	const struct fabric *fabric = matcher->fabric;
	GArray *votes = g_array_new(false, false, sizeof(struct vote));
	guint kept = 0;

	for (guint i = 0; i < 2 * match->links->len; i++) {
		const struct planned_link *link = planned_link_at(match, i / 2);
		uint32_t device = link->devices[i % 2];
		uint32_t port = planned_device_at(match, device)->node == NONE
					? resolve_port(matcher, link, !(i % 2))
					: NONE;

		if (port == NONE || peer_of(fabric, port) == NONE)
			continue;
		voters[device]++;
		g_array_append_vals(
			votes,
			&(struct vote){ device, port_at(fabric, peer_of(fabric, port))->node, 1 },
			1);
	}
	g_array_sort(votes, compare_votes);

	struct vote *list = (struct vote *)votes->data;

	for (guint i = 0; i < votes->len; i++)
		if (kept && list[kept - 1].device == list[i].device &&
		    list[kept - 1].node == list[i].node)
			list[kept - 1].count++;
		else
			list[kept++] = list[i];
	g_array_set_size(votes, kept);
	g_array_sort(votes, compare_votes);
	return votes;
}

static bool could_be(const struct matcher *matcher, const struct planned_device *device,
		     uint32_t node)
{
	if (device->is_any_adapter)
		return is_in_system(matcher, device->end, node);
	return device->cable_count <= node_at(matcher->fabric, node)->port_count;
}

static bool match_by_position(struct matcher *matcher)
{
	g_autofree unsigned *voters = g_new0(unsigned, matcher->match->devices->len + 1);
	g_autoptr(GArray) votes = gather_votes(matcher, voters);
	bool progress = false;

	for (guint i = 0; i < votes->len; i++) {
		const struct vote *vote = &g_array_index(votes, struct vote, i);
		struct planned_device *device = planned_device_at(matcher->match, vote->device);

		if (device->node != NONE ||
		    (matcher->taken[vote->node] && !plan_end_is_anonymous(device->end)) ||
		    2 * vote->count < voters[vote->device] ||
		    !could_be(matcher, device, vote->node))
			continue;
		assign(matcher, device, vote->node);
		device->is_by_position = progress = true;
	}
	return progress;
}

/* What is not in its place gets one of its host's adapters that nothing else accounts for. */
static void match_leftover_adapters(struct matcher *matcher)
{
	const struct fabric *fabric = matcher->fabric;
	g_autoptr(GHashTable) spare = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							    (GDestroyNotify)g_queue_free);

	for_each_node(fabric, node) {
		if (matcher->taken[node] || node_at(fabric, node)->type != NODE_ADAPTER)
			continue;

		g_autofree char *key = plan_host_key(node_at(fabric, node)->name);

		if (!g_hash_table_contains(spare, key))
			g_hash_table_insert(spare, g_strdup(key), g_queue_new());
		g_queue_push_tail(g_hash_table_lookup(spare, key), GUINT_TO_POINTER(node));
	}
	for (guint i = 0; i < matcher->match->devices->len; i++) {
		struct planned_device *device = planned_device_at(matcher->match, i);
		g_autofree char *key = device->is_any_adapter && device->node == NONE
					       ? plan_host_key(device->end->system)
					       : NULL;
		GQueue *adapters = key ? g_hash_table_lookup(spare, key) : NULL;

		if (adapters && adapters->length)
			assign(matcher, device, GPOINTER_TO_UINT(g_queue_pop_head(adapters)));
	}
}

static void note_present_systems(const struct matcher *matcher)
{
	for (guint i = 0; i < matcher->match->devices->len; i++) {
		struct planned_device *device = planned_device_at(matcher->match, i);
		const char *name = device->end->is_unnamed ? NULL : device->end->system;
		g_autofree char *system = name ? g_strndup(name, strcspn(name, " /")) : NULL;

		device->system_is_present =
			system && directory_has_system(matcher->directory, system);
	}
}

/* Whether this link is left out: it repeats or contradicts the one that already has its port. */
static bool yields_to_rival(const struct matcher *matcher, const struct planned_link *link,
			    int side)
{
	const struct plan_match *match = matcher->match;
	uint32_t port = link->ports[side], far = link->ports[!side];

	if (port == NONE || match->link_at[port] == NONE)
		return false;

	struct planned_link *rival = planned_link_at(match, match->link_at[port]);
	int rival_side = rival->ports[0] != port;
	uint32_t rival_far = rival->ports[!rival_side];

	/* The same cable as another file spells it. That may have the GUID of a nameless node. */
	if (far == rival_far || (far == NONE && rival->cable.ends[!rival_side].is_unnamed)) {
		add_details(rival, link, side != rival_side);
		return true;
	}
	if (rival_far == NONE && link->cable.ends[!side].is_unnamed) {
		struct planned_link named = *rival;

		*rival = *link;
		add_details(rival, &named, side != rival_side);
		match->link_at[far] = match->link_at[port];
		return true;
	}
	/* A guess at who is who is no reason to blame the plan. */
	if (planned_device_at(match, link->devices[side])->is_by_position ||
	    planned_device_at(match, rival->devices[rival_side])->is_by_position)
		return false;
	g_array_append_vals(match->conflicts, link, 1);
	return true;
}

/* A topology file lists the links inside a switch with planes, which no crew can change. */
static bool is_between_chips(const struct matcher *matcher, const struct planned_link *link)
{
	const struct fabric *fabric = matcher->fabric;

	if (link->ports[0] == NONE || link->ports[1] == NONE)
		return false;

	const struct node *a = node_of(fabric, link->ports[0]),
			  *b = node_of(fabric, link->ports[1]);

	return (a->plane || b->plane) && a->system_guid == b->system_guid &&
	       (a != b || link->devices[0] != link->devices[1]);
}

static void place_links(const struct matcher *matcher)
{
	struct plan_match *match = matcher->match;
	guint kept = 0;

	for (guint i = 0; i < match->links->len; i++) {
		struct planned_link link = *planned_link_at(match, i);

		for (int side = 0; side < 2; side++)
			link.ports[side] =
				lead_plane(matcher->fabric, resolve_port(matcher, &link, side));
		if (is_between_chips(matcher, &link) || yields_to_rival(matcher, &link, 0) ||
		    yields_to_rival(matcher, &link, 1))
			continue;
		for (int side = 0; side < 2; side++)
			if (link.ports[side] != NONE && match->link_at[link.ports[side]] == NONE)
				match->link_at[link.ports[side]] = kept;
		*planned_link_at(match, kept++) = link;
	}
	g_array_set_size(match->links, kept);
}

struct plan_match *plan_match_new(const struct plan *plan, const struct fabric *snapshot)
{
	g_autoptr(Joined) fabric = joined_new(snapshot);
	struct plan_match *match = g_new0(struct plan_match, 1);
	g_autoptr(Directory) directory = directory_new(fabric);
	g_autofree bool *taken = g_new0(bool, fabric->nodes->len + 1);
	g_autofree bool *depleted = g_new0(bool, fabric->nodes->len + 1);
	struct matcher matcher = { match, fabric, directory, taken, depleted };

	match->plan = plan;
	match->devices = g_array_new(false, true, sizeof(struct planned_device));
	match->links = g_array_new(false, true, sizeof(struct planned_link));
	match->conflicts = g_array_new(false, true, sizeof(struct planned_link));
	match->link_at = g_new(uint32_t, fabric->ports->len + 1);
	memset(match->link_at, 0xff, fabric->ports->len * sizeof(*match->link_at));
	find_depleted_hosts(&matcher, plan);
	list_links(&matcher, plan);
	match_by_identity(&matcher);
	while (match_by_position(&matcher))
		continue;
	match_leftover_adapters(&matcher);
	note_present_systems(&matcher);
	place_links(&matcher);
	return match;
}

void plan_match_free(struct plan_match *match)
{
	if (!match)
		return;
	g_array_unref(match->devices);
	g_array_unref(match->links);
	g_array_unref(match->conflicts);
	g_free(match->link_at);
	plan_free(match->own_plan);
	g_free(match);
}

struct plan_tally plan_match_tally(const struct plan_match *match, const struct fabric *snapshot)
{
	g_autoptr(Joined) fabric = joined_new(snapshot);
	struct plan_tally tally = { .cables = match->links->len };

	for (guint i = 0; i < match->links->len; i++) {
		const struct planned_link *link = planned_link_at(match, i);

		tally.in_place += link->ports[0] != NONE && link->ports[1] != NONE &&
				  peer_of(fabric, link->ports[0]) == link->ports[1];
		tally.with_speed += link->cable.rate.speed || link->cable.gbps > 0;
	}
	return tally;
}

const struct plan_cable *planned_cable(const struct plan_match *match, const struct fabric *fabric,
				       uint32_t port)
{
	port = lead_plane(fabric, port);
	if (!match || match->link_at[port] == NONE || peer_of(fabric, port) == NONE)
		return NULL;

	const struct planned_link *link = planned_link_at(match, match->link_at[port]);

	return link->ports[link->ports[0] == port] == lead_plane(fabric, peer_of(fabric, port))
		       ? &link->cable
		       : NULL;
}
