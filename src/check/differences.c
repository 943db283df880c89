#include "check/differences.h"

#include "fabric/joined.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "fabric/values.h"
#include "plan/match.h"

#include <math.h>
#include <string.h>

struct snapshot_pair {
	const struct fabric *before, *after;
	uint32_t *later, *earlier; /* each node's counterpart in the other snapshot, or NONE */
	bool *is_explained; /* for the ports of `after`: the cable there is old, or was reported */
	GArray *differences;
};

static void difference_clear(void *element)
{
	struct difference *difference = element;

	g_free(difference->before);
	g_free(difference->after);
	g_free(difference->message);
}

/* Takes ownership of the message. */
static void add(const struct snapshot_pair *comparison, const char *kind,
		const struct fabric *fabric, uint32_t port, const char *before, const char *after,
		char *message)
{
	struct difference difference = { kind,	 fabric, port, g_strdup(before), g_strdup(after),
					 message };

	g_array_append_val(comparison->differences, difference);
}

static void pair(const struct snapshot_pair *comparison, uint32_t old, uint32_t new)
{
	if (new == NONE || comparison->later[old] != NONE || comparison->earlier[new] != NONE ||
	    node_at(comparison->before, old)->type != node_at(comparison->after, new)->type)
		return;
	comparison->later[old] = new;
	comparison->earlier[new] = old;
}

/* By GUID; then, as a plan is, by name and by place, which finds the parts that were replaced. */
static void pair_nodes(const struct snapshot_pair *comparison)
{
	const struct fabric *before = comparison->before, *after = comparison->after;
	g_autofree uint32_t *same_ports = fabric_match_ports(before, after);
	g_autoptr(Plan) plan = plan_new();
	guint cable = 0;

	for_each_node(before, node)
		if (same_ports[port_index(before, node, 0)] != NONE)
			pair(comparison, node,
			     port_at(after, same_ports[port_index(before, node, 0)])->node);
	plan_add_fabric(plan, before, true);

	g_autoptr(PlanMatch) match = plan_match_new(plan, after);
	g_autofree uint32_t *first_ends = g_new0(uint32_t, plan->cables->len + 1);

	for_each_link(before, port)
		first_ends[cable++] = port;
	for (guint i = 0; i < match->links->len; i++) {
		const struct planned_link *link = planned_link_at(match, i);
		uint32_t port = first_ends[link->listed_at];

		pair(comparison, port_at(before, port)->node,
		     planned_device_at(match, link->devices[0])->node);
		pair(comparison, port_at(before, peer_of(before, port))->node,
		     planned_device_at(match, link->devices[1])->node);
	}
}

static uint32_t later_port(const struct snapshot_pair *comparison, uint32_t port)
{
	const struct port *old = port_at(comparison->before, port);
	uint32_t node = comparison->later[old->node];

	return node != NONE && old->number <= node_at(comparison->after, node)->port_count
		       ? port_index(comparison->after, node, old->number)
		       : NONE;
}

/* Some dumps give only port GUIDs. */
static bool is_same_device(const struct snapshot_pair *comparison, uint32_t old, uint32_t new)
{
	uint32_t port = node_main_port(comparison->before, old), now = later_port(comparison, port);

	return node_at(comparison->before, old)->guid == node_at(comparison->after, new)->guid ||
	       (now != NONE && port_at(comparison->after, now)->guid &&
		port_at(comparison->after, now)->guid == port_at(comparison->before, port)->guid);
}

static void add_lone_node(const struct snapshot_pair *comparison, const struct fabric *fabric,
			  uint32_t index)
{
	const struct node *node = node_at(fabric, index);
	bool is_new = fabric == comparison->after;
	uint32_t port = node_main_port(fabric, index);
	g_autoptr(GString) cabling = g_string_new(NULL);
	unsigned cables = 0;

	if (node->type == NODE_AGGREGATION || is_later_chip(fabric, index))
		return; /* it comes and goes with its switch, or with SHARP */
	for_each_port_of(fabric, index, each)
		cables += peer_of(fabric, each) != NONE && !link_is_internal(fabric, each);
	if (peer_of(fabric, port) != NONE)
		g_string_printf(cabling, "on %s", port_label(fabric, peer_of(fabric, port)).text);
	else
		g_string_printf(cabling, "linked by %u cable%s", cables, plural_s(cables));
	add(comparison, is_new ? "node.added" : "node.removed", fabric, port,
	    is_new ? NULL : node->description, is_new ? node->description : NULL,
	    g_strdup_printf(is_new ? "is new, %s" : "is gone; it was %s", cabling->str));
}

static void compare_nodes(const struct snapshot_pair *comparison)
{
	const struct fabric *before = comparison->before, *after = comparison->after;

	for_each_node(before, old)
		if (comparison->later[old] == NONE)
			add_lone_node(comparison, before, old);
	for_each_node(after, new) {
		uint32_t old = comparison->earlier[new], port = node_main_port(after, new);

		if (old == NONE) {
			add_lone_node(comparison, after, new);
			continue;
		}

		const struct node *was = node_at(before, old), *is = node_at(after, new);

		if (is->type == NODE_AGGREGATION)
			continue;

		bool is_same = is_same_device(comparison, old, new);

		if (!is_same)
			add(comparison, "node.replaced", after, port, guid_label(was->guid).text,
			    guid_label(is->guid).text,
			    g_strdup_printf("replaces the device with the GUID %s; its own is %s",
					    guid_label(was->guid).text, guid_label(is->guid).text));
		if (strcmp(was->description, is->description) != 0)
			add(comparison, "node.renamed", after, port, was->description,
			    is->description,
			    g_strdup_printf("%swas called '%s'",
					    is_same ? "" : "replaces a device that ",
					    was->description));
	}
}

static bool holds_new_cable(const struct snapshot_pair *comparison, uint32_t port)
{
	return port != NONE && peer_of(comparison->after, port) != NONE &&
	       !comparison->is_explained[port];
}

static void explain(const struct snapshot_pair *comparison, uint32_t port)
{
	comparison->is_explained[port] =
		comparison->is_explained[peer_of(comparison->after, port)] = true;
}

static bool still_links(const struct snapshot_pair *comparison, uint32_t old_port)
{
	uint32_t a = later_port(comparison, old_port),
		 b = later_port(comparison, peer_of(comparison->before, old_port));

	return a != NONE && b != NONE && peer_of(comparison->after, a) == b;
}

static void compare_lost_cable(const struct snapshot_pair *comparison, uint32_t old_port)
{
	const struct fabric *before = comparison->before, *after = comparison->after;
	uint32_t ends[] = { peer_of(before, old_port),
			    old_port }; /* a host's end first: it is the likelier to stay */

	if (comparison->later[port_at(before, ends[0])->node] == NONE ||
	    comparison->later[port_at(before, ends[1])->node] == NONE)
		return; /* it went with its node */
	for (int same_node_only = 1; same_node_only >= 0; same_node_only--)
		for (int end = 0; end < 2; end++) {
			uint32_t stays = later_port(comparison, ends[end]);

			if (!holds_new_cable(comparison, stays) ||
			    (same_node_only &&
			     port_at(after, peer_of(after, stays))->node !=
				     comparison->later[port_at(before, ends[!end])->node]))
				continue;

			struct long_label from = port_label(before, ends[!end]),
					  to = port_label(after, peer_of(after, stays));

			add(comparison, "cable.moved", after, stays, from.text, to.text,
			    g_strdup_printf("led to %s, and now leads to %s", from.text, to.text));
			explain(comparison, stays);
			return;
		}
	add(comparison, "cable.removed", before, old_port, port_label(before, ends[0]).text, NULL,
	    g_strdup_printf("no longer leads to %s", port_label(before, ends[0]).text));
}

static void compare_cables(const struct snapshot_pair *comparison)
{
	const struct fabric *before = comparison->before, *after = comparison->after;

	for_each_link(before, port)
		if (still_links(comparison, port))
			explain(comparison, later_port(comparison, port));
	for_each_link(before, port)
		if (!still_links(comparison, port))
			compare_lost_cable(comparison, port);
	for_each_link(after, port) {
		uint32_t peer = peer_of(after, port);

		if (!comparison->is_explained[port] &&
		    comparison->earlier[port_at(after, port)->node] != NONE &&
		    comparison->earlier[port_at(after, peer)->node] != NONE)
			add(comparison, "cable.added", after, port, NULL,
			    port_label(after, peer).text,
			    g_strdup_printf("now leads to %s", port_label(after, peer).text));
	}
}

static void compare_rates(const struct snapshot_pair *comparison)
{
	const struct fabric *before = comparison->before, *after = comparison->after;

	for_each_link(before, old_port) {
		if (!still_links(comparison, old_port))
			continue;

		uint32_t port = later_port(comparison, old_port);
		struct rate was = link_rate(before, old_port), is = link_rate(after, port);

		if ((was.lanes && is.lanes && was.lanes != is.lanes) ||
		    (was.speed && is.speed && was.speed != is.speed))
			add(comparison, "link.rate", after, port, rate_label(was).text,
			    rate_label(is).text,
			    g_strdup_printf("to %s ran at %s, and now runs at %s",
					    port_label(after, peer_of(after, port)).text,
					    rate_label(was).text, rate_label(is).text));
	}
}

static struct label manager_label(const struct manager *manager)
{
	return label_printf("%s, priority %u", manager_state_name(manager), manager->priority);
}

static void compare_managers(const struct snapshot_pair *comparison)
{
	const struct fabric *before = comparison->before, *after = comparison->after;
	g_autofree bool *is_old = g_new0(bool, after->managers->len + 1);

	if (!(before->topics & after->topics & 1U << TOPIC_SUBNET_MANAGERS))
		return;
	for (uint32_t i = 0; i < before->managers->len; i++) {
		struct label was = manager_label(manager_at(before, i));
		uint32_t port = later_port(comparison, manager_at(before, i)->port), now = 0;

		while (now < after->managers->len && manager_at(after, now)->port != port)
			now++;
		is_old[now] = true;
		if (now == after->managers->len)
			add(comparison, "sm.removed", before, manager_at(before, i)->port, was.text,
			    NULL,
			    g_strdup_printf("no longer runs a subnet manager (%s)", was.text));
		else if (strcmp(was.text, manager_label(manager_at(after, now)).text) != 0)
			add(comparison, "sm.changed", after, port, was.text,
			    manager_label(manager_at(after, now)).text,
			    g_strdup_printf("was %s, and is now %s", was.text,
					    manager_label(manager_at(after, now)).text));
	}
	for (uint32_t i = 0; i < after->managers->len; i++)
		if (!is_old[i])
			add(comparison, "sm.added", after, manager_at(after, i)->port, NULL,
			    manager_label(manager_at(after, i)).text,
			    g_strdup_printf("now runs a subnet manager (%s)",
					    manager_label(manager_at(after, i)).text));
}

static void compare_firmware(const struct snapshot_pair *comparison)
{
	for_each_node(comparison->after, new) {
		uint32_t old = comparison->earlier[new];
		const char *was = old == NONE ? NULL : node_at(comparison->before, old)->firmware;
		const char *is = node_at(comparison->after, new)->firmware;

		if (was && is && strcmp(was, is) != 0)
			add(comparison, "node.firmware", comparison->after,
			    node_main_port(comparison->after, new), was, is,
			    g_strdup_printf(
				    is_same_device(comparison, old, new)
					    ? "ran firmware %s, and now runs %s"
					    : "replaces a device that ran firmware %s, and runs %s",
				    was, is));
	}
}

/* A real is a measurement, which always moves a little. */
static bool values_differ(const struct value *a, const struct value *b)
{
	enum {
		FACTOR = 10
	};
	double x = fabs(value_number(a)), y = fabs(value_number(b));

	if (a->type != b->type)
		return true;
	if (a->type == CELL_REAL)
		return x != y && fmax(x, y) >= FACTOR * fmin(x, y);
	return a->type == CELL_TEXT ? strcmp(a->text, b->text) != 0 : a->integer != b->integer;
}

static void compare_values(const struct snapshot_pair *comparison)
{
	for_each_port(comparison->before, old_port) {
		uint32_t port = later_port(comparison, old_port);

		for_each_value(comparison->before, old_port, was) {
			const struct value *is = find_value(comparison->after, port, was->name);

			if (!is || !values_differ(was, is))
				continue;

			g_autofree char *from = value_as_text(was), *to = value_as_text(is);
			g_autofree char *before = g_strconcat(was->name, "=", from, NULL);
			g_autofree char *after = g_strconcat(was->name, "=", to, NULL);

			add(comparison, "value.changed", comparison->after, port, before, after,
			    g_strdup_printf("had the %s %s, and now has %s", was->name, from, to));
		}
	}
}

static void compare_errors(const struct snapshot_pair *comparison)
{
	const struct fabric *before = comparison->before, *after = comparison->after;

	for_each_port(before, old_port) {
		uint32_t node = port_at(before, old_port)->node,
			 port = later_port(comparison, old_port);

		if (port == NONE || !is_same_device(comparison, node, comparison->later[node]))
			continue;

		const struct counters *was = counters_of(before, old_port),
				      *is = counters_of(after, port);

		for_each_counter(counter, ERROR_COUNTER_COUNT) {
			uint64_t from = was->value[counter], to = is->value[counter];
			const char *name = counter_infos[counter].name;

			if (from == to || !(was->known & is->known & COUNTER_BIT(counter)))
				continue;
			add(comparison, to > from ? "counter.rose" : "counter.fell", after, port,
			    label_printf("%s=%" G_GUINT64_FORMAT, name, from).text,
			    label_printf("%s=%" G_GUINT64_FORMAT, name, to).text,
			    g_strdup_printf("counted %s %s, and now %s", count_label(from).text,
					    name, count_label(to).text));
		}
	}
}

static GArray *compare_snapshots(const struct fabric *before, const struct fabric *after)
{
	g_autofree uint32_t *later = g_new(uint32_t, before->nodes->len);
	g_autofree uint32_t *earlier = g_new(uint32_t, after->nodes->len);
	g_autofree bool *is_explained = g_new0(bool, after->ports->len);
	struct snapshot_pair comparison = {
		before,	 after,	       later,
		earlier, is_explained, g_array_new(false, false, sizeof(struct difference))
	};

	memset(later, 0xff, before->nodes->len * sizeof(*later));
	memset(earlier, 0xff, after->nodes->len * sizeof(*earlier));
	g_array_set_clear_func(comparison.differences, difference_clear);
	pair_nodes(&comparison);
	compare_nodes(&comparison);
	compare_cables(&comparison);
	compare_rates(&comparison);
	compare_managers(&comparison);
	compare_firmware(&comparison);
	compare_values(&comparison);
	compare_errors(&comparison);
	return comparison.differences;
}

GArray *find_differences(const struct fabric *before, const struct fabric *after)
{
	g_autoptr(Joined) earlier = joined_new(before), later = joined_new(after);
	GArray *differences = compare_snapshots(earlier, later);

	for (guint i = 0; i < differences->len; i++) {
		struct difference *difference = &g_array_index(differences, struct difference, i);

		difference->fabric = difference->fabric == earlier ? before : after;
	}
	return differences;
}
