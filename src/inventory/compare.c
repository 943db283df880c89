/* Which links a scan lacks, and which of those have only been replaced or moved. */
#include "inventory/inventory.h"

#include "base/intern.h"
#include "fabric/hosts.h"
#include "fabric/lookup.h"
#include "fabric/names.h"

#include <string.h>

struct comparison {
	struct inventory *inventory;
	const struct fabric *baseline, *scan;
	struct locator in_scan, in_baseline;
	uint32_t *today; /* by the baseline's ports */
	GHashTable *by_name; /* the scan's nodes whose names tell them apart */
	struct hosts *hosts;
};

static bool is_cable(const struct fabric *fabric, uint32_t port)
{
	return node_of(fabric, port)->type != NODE_AGGREGATION &&
	       node_of(fabric, peer_of(fabric, port))->type != NODE_AGGREGATION &&
	       node_of(fabric, port)->guid && node_of(fabric, peer_of(fabric, port))->guid;
}

static void add_lost_links(struct comparison *comparison)
{
	const struct fabric *baseline = comparison->baseline;

	for_each_link(baseline, port) {
		uint32_t ports[] = { port, peer_of(baseline, port) };
		uint32_t now = comparison->today[port];

		if (!is_cable(baseline, port) ||
		    (now != NONE && peer_of(comparison->scan, now) != NONE &&
		     peer_of(comparison->scan, now) == comparison->today[ports[1]]))
			continue;

		struct missing_link *link = inventory_add_link(comparison->inventory);

		/* Switches have the lowest indices. */
		for (int side = 0; side < 2; side++) {
			link->ends[side] = end_of_port(ports[side]);
			end_describe(&link->ends[side], baseline);
			link->types[side] = node_of(baseline, ports[side])->type;
		}
		link->last_up_us = baseline->time_us;
		link->missed_us = comparison->scan->time_us;
	}
}

static void index_names(struct comparison *comparison)
{
	for_each_node(comparison->scan, index) {
		struct node *node = node_at(comparison->scan, index);

		if (!node->name_is_shared && !is_factory_description(node->name))
			g_hash_table_insert(comparison->by_name, (char *)node->name, node);
	}
}

static bool is_in_scan(struct comparison *comparison, uint64_t guid)
{
	return locate_port(&comparison->in_scan, guid, 0) != NONE;
}

/* An adapter's host is still here, and what is now in its port belongs to another. */
static bool was_displaced(struct comparison *comparison, const struct end *adapter,
			  const struct node *newcomer)
{
	g_autofree char *name = host_name_in(adapter->name);
	const struct host *host = hosts_find(comparison->hosts, name);

	return host && comparison->hosts->of_node[newcomer - node_at(comparison->scan, 0)] != host;
}

/* A part that is gone was replaced by one of its name, or by a new one on its cable. */
static const struct node *successor_of(struct comparison *comparison,
				       const struct missing_link *link, int side)
{
	const struct fabric *scan = comparison->scan;
	const struct end *gone = &link->ends[side], *other = &link->ends[!side];
	const struct node *node = g_hash_table_lookup(comparison->by_name, gone->name);
	uint32_t port = locate_port(&comparison->in_scan, other->guid, other->number);

	if (node)
		return node->type == link->types[side] ? node : NULL;
	if (port == NONE || peer_of(scan, port) == NONE)
		return NULL;
	node = node_of(scan, peer_of(scan, port));
	if (node->type != link->types[side] ||
	    locate_port(&comparison->in_baseline, node->guid, 0) != NONE)
		return NULL;
	return node->type == NODE_ADAPTER && was_displaced(comparison, gone, node) ? NULL : node;
}

static void find_successors(struct comparison *comparison, struct missing_link *link)
{
	for (int side = 0; side < 2; side++) {
		struct end *end = &link->ends[side];
		const struct node *node = link->types[side] && !is_in_scan(comparison, end->guid)
						  ? successor_of(comparison, link, side)
						  : NULL;

		/* An older history knew some ends only by name. */
		if (node && !end->guid)
			end->guid = node->guid;
		else if (node)
			g_hash_table_insert(comparison->inventory->successors,
					    g_memdup2(&end->guid, sizeof(end->guid)),
					    g_memdup2(&node->guid, sizeof(node->guid)));
	}
}

static bool has_link(const struct fabric *scan, const struct end *end)
{
	return end->port != NONE && peer_of(scan, end->port) != NONE;
}

static bool is_superseded(struct comparison *comparison, const struct missing_link *link)
{
	const struct fabric *scan = comparison->scan;
	const struct end *near = &link->ends[0], *far = &link->ends[1];

	/* What was retired by name alone is expected again once it shows. */
	if (!near->guid)
		return g_hash_table_contains(comparison->by_name, near->name);
	for (int side = 0; side < 2; side++)
		if (link->ends[side].port == NONE && is_in_scan(comparison, link->ends[side].guid))
			return true; /* its successor has no such port */
	if (has_link(scan, far))
		return true;
	return has_link(scan, near) &&
	       (link->types[1] != NODE_ADAPTER || link->is_retired ||
		!was_displaced(comparison, far, node_of(scan, peer_of(scan, near->port))));
}

static void locate_link(struct comparison *comparison, struct missing_link *link)
{
	const struct fabric *scan = comparison->scan;

	for (int side = 0; side < 2; side++) {
		link->has_changed |=
			inventory_follow_replacement(comparison->inventory, &link->ends[side]);
		locate_end(&comparison->in_scan, &link->ends[side]);
		link->is_down |= link->ends[side].port != NONE &&
				 port_at(scan, link->ends[side].port)->state == PORT_DOWN;
	}
	/* Whatever else is cabled to its port now, the loss is its own host's. */
	link->ends[0].hosts =
		link->types[1] == NODE_ADAPTER ? link->ends[1].hosts : link->ends[0].hosts;
	link->ends[0].precedes_far_end = link->ends[1].number;
	link->has_ended = is_superseded(comparison, link);
	for (int side = 0; side < 2; side++) {
		uint32_t port = link->ends[side].port;

		if (port != NONE && link->has_ended == has_link(scan, &link->ends[side]))
			comparison->inventory->at_port[port] = link;
	}
}

/* A link between two switches that is new in this scan, on ports that no missing link had. */
static uint32_t find_moved_trunk(struct comparison *comparison, const struct missing_link *link,
				 const bool *is_taken)
{
	const struct fabric *scan = comparison->scan;

	for_each_port_of(scan, link->ends[0].node, port) {
		uint32_t peer = peer_of(scan, port);
		uint32_t before = locate_port(&comparison->in_baseline, link->ends[0].guid,
					      port_at(scan, port)->number);

		if (peer != NONE && port_at(scan, peer)->node == link->ends[1].node &&
		    !is_taken[port] && !comparison->inventory->at_port[port] &&
		    !comparison->inventory->at_port[peer] && before != NONE &&
		    peer_of(comparison->baseline, before) == NONE)
			return port;
	}
	return NONE;
}

static void end_moved_trunks(struct comparison *comparison)
{
	g_autofree bool *is_taken = g_new0(bool, comparison->scan->ports->len + 1);

	for_each_missing_link(comparison->inventory, link) {
		bool may_have_moved = !link->has_ended && link->types[1] == NODE_SWITCH &&
				      link->ends[0].port != NONE && link->ends[1].port != NONE;
		uint32_t port =
			may_have_moved ? find_moved_trunk(comparison, link, is_taken) : NONE;

		if (port != NONE)
			link->has_ended = is_taken[port] = true;
	}
}

/* The interned name of the host at this end if that is an adapter, and else the GUID of its switch.
 */
static const char *part_at(const struct missing_link *link, int side)
{
	return link->types[side] == NODE_ADAPTER
		       ? link->ends[side].hosts
		       : intern_text(guid_label(link->ends[side].guid).text);
}

static bool has_part(struct locator *snapshot, const struct hosts *hosts,
		     const struct missing_link *link, int side)
{
	return link->types[side] == NODE_ADAPTER
		       ? hosts_find(hosts, link->ends[side].hosts) != NULL
		       : locate_port(snapshot, link->ends[side].guid, 0) != NONE;
}

/* A host or a switch that was retired and is back should have all of its links again. */
static void expect_returned_parts(struct comparison *comparison, const struct hosts *earlier)
{
	g_autoptr(GHashTable) returned = g_hash_table_new(NULL, NULL);

	for_each_missing_link(comparison->inventory, link)
		for (int side = 0; side < 2 && link->is_retired && link->has_ended; side++)
			if (part_at(link, side) &&
			    !has_part(&comparison->in_baseline, earlier, link, side))
				g_hash_table_add(returned, (void *)part_at(link, side));
	for_each_missing_link(comparison->inventory, link)
		for (int side = 0; side < 2 && link->is_retired && !link->has_ended &&
				   g_hash_table_size(returned);
		     side++)
			if (g_hash_table_contains(returned, part_at(link, side)) &&
			    has_part(&comparison->in_scan, comparison->hosts, link, !side)) {
				link->is_retired = false;
				link->has_changed = true;
			}
}

static const char *renamed(const char *text, const char *from, const char *to)
{
	g_autofree char *result =
		g_str_has_prefix(text, from) ? g_strconcat(to, text + strlen(from), NULL) : NULL;

	return result ? intern_text(result) : text;
}

/* An adapter that is missing cannot tell that its host has a new name, but the host's others can.
 */
static void follow_renamed_host(struct comparison *comparison, const struct hosts *earlier,
				struct missing_link *link)
{
	struct end *end = &link->ends[1];
	const struct host *before =
		link->types[1] == NODE_ADAPTER && !hosts_find(comparison->hosts, end->hosts)
			? hosts_find(earlier, end->hosts)
			: NULL;

	for (guint i = 0; before && i < before->ports->len; i++) {
		uint32_t port = comparison->today[g_array_index(before->ports, uint32_t, i)];
		const struct host *now =
			port == NONE
				? NULL
				: comparison->hosts->of_node[port_at(comparison->scan, port)->node];
		const char **texts[] = { &end->name, &end->description, &end->label,
					 &end->argument };

		if (!now)
			continue;
		for (size_t text = 0; text < G_N_ELEMENTS(texts); text++)
			*texts[text] = renamed(*texts[text], end->hosts, now->name);
		end->hosts = intern_text(now->name);
		link->has_changed = true;
		return;
	}
}

void inventory_compare(struct inventory *inventory, const struct fabric *baseline,
		       const struct fabric *scan)
{
	g_autofree uint32_t *today = fabric_match_ports(baseline, scan);
	struct comparison comparison = {
		inventory, baseline, scan, { .fabric = scan }, { .fabric = baseline },
		today,	   NULL,     NULL
	};

	inventory->at_port = g_new0(struct missing_link *, scan->ports->len + 1);
	add_lost_links(&comparison);
	if (!inventory->links->len)
		return;

	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(Hosts) hosts = hosts_new(scan), earlier = hosts_new(baseline);

	comparison.by_name = by_name;
	comparison.hosts = hosts;
	index_names(&comparison);
	for_each_missing_link(inventory, link) {
		follow_renamed_host(&comparison, earlier, link);
		find_successors(&comparison, link);
	}
	for_each_missing_link(inventory, link)
		locate_link(&comparison, link);
	end_moved_trunks(&comparison);
	expect_returned_parts(&comparison, earlier);
	locator_clear(&comparison.in_scan);
	locator_clear(&comparison.in_baseline);
}
