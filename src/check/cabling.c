/* The fabric against its plan, as work orders: the fewest steps that make them agree. */
#include "check/cabling.h"

#include "fabric/names.h"

#include <string.h>

struct audit {
	const struct fabric *fabric;
	const struct plan_match *match;
	GPtrArray *findings;
	bool *link_is_settled; /* planned links that are right, or that a finding covers */
	bool *port_is_settled; /* the same for the cable that is in a port */
};

static void settle(struct audit *audit, uint32_t link, uint32_t port)
{
	audit->link_is_settled[link] = true;
	audit->port_is_settled[port] = audit->port_is_settled[peer_of(audit->fabric, port)] = true;
}

static bool holds_stray_cable(const struct audit *audit, uint32_t port)
{
	return port != NONE && peer_of(audit->fabric, port) != NONE &&
	       !audit->port_is_settled[port];
}

static bool share_node(const struct fabric *fabric, uint32_t a, uint32_t b)
{
	return port_at(fabric, a)->node == port_at(fabric, b)->node;
}

/* The higher, the less walking it takes to exchange the plugs in these ports. */
static int nearness(const struct fabric *fabric, uint32_t a, uint32_t b)
{
	const struct node *x = node_of(fabric, a), *y = node_of(fabric, b);
	bool share_system =
		!x->name_is_shared && !strncmp(x->name, y->name, strcspn(x->name, " /") + 1);

	return 4 * share_node(fabric, a, b) + 2 * share_system + on_switch(fabric, a);
}

/* "33 (cage 17/1)" */
static struct label number_label(const struct fabric *fabric, uint32_t port)
{
	struct label cage = port_panel_label(fabric, port);

	return label_printf(*cage.text ? "%u (cage %s)" : "%u%s", port_at(fabric, port)->number,
			    cage.text);
}

static void extend_message(struct finding *finding, const char *words, const char *text)
{
	char *message = g_strconcat(finding->message, words, text, NULL);

	g_free(finding->message);
	finding->message = message;
}

static void add_racks(struct finding *finding, const struct plan_cable *cable)
{
	const char *first = cable->ends[0].location, *second = cable->ends[1].location;
	g_autofree char *racks =
		g_strjoin(" to ", first ? first : second, first ? second : NULL, NULL);

	if (!*racks)
		return;
	finding_add_text(finding, "location", racks);
	extend_message(finding, "; at ", racks);
}

/* Adds what helps a crew find the cable. */
static void annotate(struct finding *finding, const struct plan_cable *cable)
{
	if (cable->label) {
		finding_add_text(finding, "label", cable->label);
		extend_message(finding, "; label ", cable->label);
	}
	add_racks(finding, cable);
}

void cite_plan(struct finding *finding, const struct planned_link *link)
{
	finding_add_text(finding, "plan", link->cable.origin);
	annotate(finding, &link->cable);
}

/* The same for cables that are in each other's ports, with the label of each. */
static void cite_exchanged(const struct audit *audit, struct finding *finding,
			   const struct planned_link *link)
{
	g_autoptr(GString) labels = g_string_new(NULL);
	unsigned count = 0;

	for (guint end = 0; end < finding->ends->len; end += 2) {
		uint32_t planned = audit->match->link_at[finding_end(finding, end)];
		const char *label = planned_link_at(audit->match, planned)->cable.label;

		if (label)
			g_string_append_printf(labels, "%s%s", count++ ? ", " : "", label);
	}
	finding_add_text(finding, "plan", link->cable.origin);
	if (count) {
		finding_add_text(finding, "label", labels->str);
		extend_message(finding, count == 1 ? "; label " : "; labels ", labels->str);
	}
	add_racks(finding, &link->cable);
}

static uint32_t planned_peer(const struct audit *audit, uint32_t port)
{
	uint32_t index = audit->match->link_at[port];
	const struct planned_link *link =
		index == NONE ? NULL : planned_link_at(audit->match, index);

	return link && !audit->link_is_settled[index] ? link->ports[link->ports[0] == port] : NONE;
}

/* The plan has a1-b1 and a2-b2; the fabric has a1-b2 and a2-b1. Either pair of plugs can be
 * swapped. */
static void find_swap(struct audit *audit, uint32_t index)
{
	const struct fabric *fabric = audit->fabric;
	const struct planned_link *link = planned_link_at(audit->match, index);
	uint32_t a1 = link->ports[0], b1 = link->ports[1];

	if (!holds_stray_cable(audit, a1) || !holds_stray_cable(audit, b1))
		return;

	uint32_t b2 = peer_of(fabric, a1), a2 = peer_of(fabric, b1);

	if (planned_peer(audit, a2) != b2)
		return;

	bool swaps_a = nearness(fabric, a1, a2) >= nearness(fabric, b1, b2);
	uint32_t x = swaps_a ? MIN(a1, a2) : MIN(b1, b2), y = swaps_a ? MAX(a1, a2) : MAX(b1, b2);
	struct finding *finding = finding_add(audit->findings, CHECK_PLAN_SWAPPED, SEVERITY_ERROR,
					      "two cables are in each other's ports");

	if (share_node(fabric, x, y))
		finding_set_action(finding, "swap the cables in ports %s and %s of %s",
				   number_label(fabric, x).text, number_label(fabric, y).text,
				   node_label(node_of(fabric, x)).text);
	else
		finding_set_action(finding, "swap the cables in %s and %s",
				   port_label(fabric, x).text, port_label(fabric, y).text);
	finding_add_link(finding, fabric, x);
	finding_add_link(finding, fabric, y);
	cite_exchanged(audit, finding, link);
	settle(audit, audit->match->link_at[a2], a2);
	settle(audit, index, a1);
}

/* Where the plug that is in this port belongs, if its cable's other end is right; else NONE. */
static uint32_t destination(const struct audit *audit, uint32_t port)
{
	return holds_stray_cable(audit, port) ? planned_peer(audit, peer_of(audit->fabric, port))
					      : NONE;
}

/* Whether the plugs, each taking the next one's port, come round to this one. */
static bool starts_ring(const struct audit *audit, uint32_t first)
{
	uint32_t port = first;

	for (unsigned i = 0; i < MAX_PORT_NUMBER && port != NONE; i++) {
		port = destination(audit, port);
		if (port == first)
			return true;
		if (port == peer_of(audit->fabric, first))
			break;
	}
	return false;
}

static void report_rotation(struct audit *audit, const struct planned_link *link, uint32_t first)
{
	const struct fabric *fabric = audit->fabric;
	g_autoptr(GArray) ring = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GString) moves = g_string_new(NULL);
	bool is_one_node = true;

	for (uint32_t port = first; !ring->len || port != first; port = destination(audit, port)) {
		g_array_append_val(ring, port);
		is_one_node &= share_node(fabric, port, first);
	}

	struct finding *finding = finding_add(audit->findings, CHECK_PLAN_SWAPPED, SEVERITY_ERROR,
					      "%u cables are in each other's ports", ring->len);

	for (guint i = 0; i < ring->len; i++) {
		uint32_t from = g_array_index(ring, uint32_t, i),
			 to = g_array_index(ring, uint32_t, (i + 1) % ring->len);

		g_string_append_printf(moves, "%s%s to %s", i ? ", " : "",
				       is_one_node ? number_label(fabric, from).text
						   : port_label(fabric, from).text,
				       is_one_node ? number_label(fabric, to).text
						   : port_label(fabric, to).text);
		finding_add_link(finding, fabric, from);
		settle(audit, audit->match->link_at[to], from);
	}
	if (is_one_node)
		finding_set_action(finding, "on %s, move the cables from port %s",
				   node_label(node_of(fabric, first)).text, moves->str);
	else
		finding_set_action(finding, "move the cables from %s", moves->str);
	cite_exchanged(audit, finding, link);
}

/* Three cables or more that are one port off. As separate moves, each would wait for another. */
static void find_rotation(struct audit *audit, uint32_t index)
{
	const struct planned_link *link = planned_link_at(audit->match, index);
	uint32_t a = link->ports[0], b = link->ports[1];

	if (!starts_ring(audit, a) || !starts_ring(audit, b))
		return;

	bool moves_a = nearness(audit->fabric, a, destination(audit, a)) >=
		       nearness(audit->fabric, b, destination(audit, b));

	report_rotation(audit, link, moves_a ? a : b);
}

static void append_move(GString *action, const struct fabric *fabric, uint32_t from, uint32_t to)
{
	if (share_node(fabric, from, to))
		g_string_append_printf(
			action, " from port %s to %s of %s", number_label(fabric, from).text,
			number_label(fabric, to).text, node_label(node_of(fabric, to)).text);
	else
		g_string_append_printf(action, " from %s to %s", port_label(fabric, from).text,
				       port_label(fabric, to).text);
	if (peer_of(fabric, to) != NONE)
		g_string_append(action, ", once that is free");
}

/* The cable in `from` belongs in the link's port on `side`, and its other end in the other port. */
static void report_move(struct audit *audit, uint32_t index, int side, uint32_t from)
{
	const struct fabric *fabric = audit->fabric;
	const struct planned_link *link = planned_link_at(audit->match, index);
	uint32_t to = link->ports[side], far = peer_of(fabric, from), far_to = link->ports[!side];
	g_autoptr(GString) action = g_string_new("move this cable");
	struct finding *finding =
		finding_add(audit->findings, CHECK_PLAN_MISWIRED, SEVERITY_ERROR,
			    "the plan has it from %s to %s", port_label(fabric, to).text,
			    port_label(fabric, far_to).text);

	append_move(action, fabric, from, to);
	if (far != far_to) {
		g_string_append(action, ", and its other end");
		append_move(action, fabric, far, far_to);
	}
	finding_set_action(finding, "%s", action->str);
	finding_add_text(finding, "actual", port_label(fabric, from).text);
	finding_add_text(finding, "expected", port_label(fabric, to).text);
	finding_add_link(finding, fabric, from);
	if (peer_of(fabric, to) == NONE)
		finding_add_end(finding, to);
	cite_plan(finding, link);
	settle(audit, index, from);
}

/* One end is right, and the other in another port of the right device. */
static void find_slip(struct audit *audit, uint32_t index)
{
	const uint32_t *ports = planned_link_at(audit->match, index)->ports;

	for (int side = 0; side < 2 && !audit->link_is_settled[index]; side++)
		if (holds_stray_cable(audit, ports[!side]) &&
		    share_node(audit->fabric, peer_of(audit->fabric, ports[!side]), ports[side]))
			report_move(audit, index, side, peer_of(audit->fabric, ports[!side]));
}

/* The right two devices, by two wrong ports. */
static void find_double_slip(struct audit *audit, uint32_t index)
{
	const struct fabric *fabric = audit->fabric;
	const uint32_t *ports = planned_link_at(audit->match, index)->ports;

	for_each_port_of(fabric, port_at(fabric, ports[0])->node, port)
		if (holds_stray_cable(audit, port) &&
		    share_node(fabric, peer_of(fabric, port), ports[1])) {
			report_move(audit, index, 0, port);
			return;
		}
}

/* One end is right, and the other on the wrong device. A host's end is the likelier to be right. */
static void find_stray(struct audit *audit, uint32_t index)
{
	const uint32_t *ports = planned_link_at(audit->match, index)->ports;
	int first = on_switch(audit->fabric, ports[0]) && !on_switch(audit->fabric, ports[1]);

	for (int i = 0; i < 2 && !audit->link_is_settled[index]; i++)
		if (holds_stray_cable(audit, ports[first ^ i]))
			report_move(audit, index, !(first ^ i),
				    peer_of(audit->fabric, ports[first ^ i]));
}

static void report_missing_cable(struct audit *audit, uint32_t index)
{
	const struct planned_link *link = planned_link_at(audit->match, index);
	struct finding *finding = finding_add(audit->findings, CHECK_PLAN_MISSING, SEVERITY_ERROR,
					      "the planned cable between these ports has no link");

	finding_set_plural(finding, "are cables that have no link");
	finding_set_action(finding,
			   "plug in the cable from %s to %s; if it is in, reseat or replace it",
			   port_label(audit->fabric, link->ports[0]).text,
			   port_label(audit->fabric, link->ports[1]).text);
	for (int end = 0; end < 2; end++)
		if (port_is_disabled(audit->fabric, link->ports[end])) {
			finding_set_plural(finding, "are cables whose port is disabled");
			finding_set_action(finding,
					   "when it is wanted again, run 'ibvet port enable %s'",
					   port_argument(audit->fabric, link->ports[end]).text);
		}
	finding_add_end(finding, link->ports[0]);
	finding_add_end(finding, link->ports[1]);
	finding->cuts_routes = on_switch(audit->fabric, link->ports[0]) &&
			       on_switch(audit->fabric, link->ports[1]);
	cite_plan(finding, link);
	audit->link_is_settled[index] = true;
}

static void report_conflict(const struct audit *audit, const struct planned_link *link)
{
	const struct plan_match *match = audit->match;
	uint32_t port =
		link->ports[link->ports[0] == NONE || match->link_at[link->ports[0]] == NONE];
	const char *first = planned_link_at(match, match->link_at[port])->cable.origin;
	struct finding *finding = finding_add(
		audit->findings, CHECK_PLAN_MISWIRED, SEVERITY_ERROR,
		"the plan has two cables in this port, at %s and at %s", first, link->cable.origin);

	finding_set_plural(finding, "are planned for ports that the plan has already filled");
	finding_set_action(finding, "correct the plan; the fabric was checked against %s", first);
	finding_add_text(finding, "plan", link->cable.origin);
	finding_add_end(finding, port);
}

static void check_renamed(const struct audit *audit, const struct planned_device *device)
{
	const struct fabric *fabric = audit->fabric;
	const struct node *node = node_at(fabric, device->node);
	g_autofree char *planned = plan_device_name(device->end);
	struct finding *finding = finding_add(audit->findings, CHECK_PLAN_RENAMED, SEVERITY_WARNING,
					      "%s is where the plan has %s", node->name, planned);

	finding_set_plural(finding, "have other names than in the plan");
	finding_add_text(finding, "actual", node->name);
	finding_add_text(finding, "expected", planned);
	finding_add_link(finding, fabric, node_main_port(fabric, device->node));
}

static void check_unplanned(const struct audit *audit)
{
	const struct fabric *fabric = audit->fabric;
	bool plans[2] = { false, false }; /* cables to hosts, and between switches */

	for_each_link(fabric, port)
		plans[link_joins_switches(fabric, port)] |= audit->port_is_settled[port];
	for_each_link(fabric, port) {
		if (audit->port_is_settled[port] || link_is_internal(fabric, port))
			continue;

		struct finding *finding = finding_add(
			audit->findings, CHECK_PLAN_UNPLANNED,
			plans[link_joins_switches(fabric, port)] ? SEVERITY_WARNING : SEVERITY_INFO,
			"is not in the plan");

		finding_set_plural(finding, "are not in the plan");
		finding_add_link(finding, fabric, port);
	}
}

/* Plans give nominal figures: 40 for QDR, whose data rate is 32. */
static void check_nominal_rate(const struct audit *audit, const struct planned_link *link)
{
	struct rate rate = link_rate(audit->fabric, link->ports[0]);

	if (!rate_gbps(rate) || rate_gbps(rate) >= 0.79 * link->cable.gbps)
		return;

	struct finding *finding = finding_add(audit->findings, CHECK_LINK_SPEED, SEVERITY_ERROR,
					      "runs at %s; the plan has %g Gb/s",
					      rate_label(rate).text, link->cable.gbps);

	finding_set_plural(finding, "run at %s; the plan has %g Gb/s", rate_label(rate).text,
			   link->cable.gbps);
	finding_add_text(finding, "actual", rate_label(rate).text);
	finding_add_text(finding, "expected", label_printf("%g Gb/s", link->cable.gbps).text);
	finding_add_text(finding, "source", "plan");
	finding_add_link(finding, audit->fabric, link->ports[0]);
}

static void settle_what_is_right(struct audit *audit)
{
	const struct fabric *fabric = audit->fabric;

	for (guint i = 0; i < audit->match->links->len; i++) {
		const struct planned_link *link = planned_link_at(audit->match, i);

		if (link->ports[0] != NONE && link->ports[1] != NONE &&
		    peer_of(fabric, link->ports[0]) == link->ports[1]) {
			settle(audit, i, link->ports[0]);
			check_nominal_rate(audit, link);
		}
	}
	for (guint i = 0; i < audit->findings->len; i++) {
		struct finding *finding = audit->findings->pdata[i];
		const struct plan_cable *cable =
			finding->check->traits & CHECK_BLAMES_CABLE
				? planned_cable(audit->match, fabric, finding_end(finding, 0))
				: NULL;

		if (cable)
			annotate(finding, cable);
	}
}

void check_cabling(const struct run *run, GPtrArray *findings)
{
	static void (*const steps[])(struct audit *,
				     uint32_t link) = { find_swap,  find_rotation,
							find_slip,  find_double_slip,
							find_stray, report_missing_cable };
	const struct plan_match *match = run->plan_match;

	if (!match)
		return;

	g_autofree bool *links = g_new0(bool, match->links->len + 1);
	g_autofree bool *ports = g_new0(bool, run->fabric->ports->len);
	struct audit audit = { run->fabric, match, findings, links, ports };

	settle_what_is_right(&audit);
	/* Nothing is missing just because the scan stopped before it. */
	for (size_t step = 0; step < G_N_ELEMENTS(steps) - run->fabric->cut_short; step++)
		for (guint i = 0; i < match->links->len; i++)
			if (!links[i] && planned_link_at(match, i)->ports[0] != NONE &&
			    planned_link_at(match, i)->ports[1] != NONE)
				steps[step](&audit, i);
	if (!run->fabric->cut_short)
		check_absent_devices(run, findings);
	for (guint i = 0; i < match->devices->len; i++)
		if (planned_device_at(match, i)->is_renamed)
			check_renamed(&audit, planned_device_at(match, i));
	for (guint i = 0; i < match->conflicts->len; i++)
		report_conflict(&audit, &g_array_index(match->conflicts, struct planned_link, i));
	check_unplanned(&audit);
}
