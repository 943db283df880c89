#include "probe/links/switches.h"

#include "route/shape.h"

#include <string.h>

struct switch_search {
	struct link_tester *tester;
	const struct fabric *fabric;
	struct shape *shape;
	/* By node and scope: the indices of the slow flows with a suspect there; or NULL. */
	GArray **flows;
};

static bool is_in_scope(const struct switch_search *search, uint32_t port, enum switch_scope scope)
{
	if (scope == SWITCH_ALL_LINKS)
		return peer_of(search->fabric, port) != NONE;
	return search->shape->tier_count ? is_uplink(search->shape, search->fabric, port)
					 : switch_behind(search->fabric, port) != NONE;
}

/* An adapter that is as slow with itself is the cause, whatever its neighbours do. */
static bool is_of_slow_host(const struct link_tester *tester, const struct flow_record *record,
			    const uint32_t *suspects, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		if (!is_channel(tester, suspects[i]) &&
		    are_alike(tester->prober, tester->parts[suspects[i]].loopback_gbps,
			      slow_flow_load(record, suspects[i])))
			return true;
	return false;
}

static void add_flow_at(struct switch_search *search, uint32_t port, guint record)
{
	for (enum switch_scope scope = 0; on_switch(search->fabric, port) && scope < SWITCH_SCOPES;
	     scope++) {
		GArray **flows =
			&search->flows[SWITCH_SCOPES * port_at(search->fabric, port)->node + scope];

		if (!is_in_scope(search, port, scope))
			continue;
		if (!*flows)
			*flows = members_new();
		if (!(*flows)->len || member_at(*flows, (*flows)->len - 1) != record)
			g_array_append_val(*flows, record);
	}
}

static void list_flows(struct switch_search *search)
{
	const struct link_tester *tester = search->tester;
	uint32_t suspects[MAX_PARTS];

	for (guint i = 0; i < tester->slow_flows->len; i++) {
		struct flow_record *record = slow_flow_at(tester, i);
		unsigned count = slow_flow_suspects(tester, record, suspects);

		record->is_of_switch = false;
		if (is_of_slow_host(tester, record, suspects, count))
			continue;
		for (unsigned s = 0; s < count; s++) {
			if (!is_channel(tester, suspects[s]))
				continue;
			add_flow_at(search, suspects[s], i);
			add_flow_at(search, peer_of(search->fabric, suspects[s]), i);
		}
	}
}

static bool has_full_link(const struct switch_search *search, uint32_t node,
			  enum switch_scope scope)
{
	const struct path_part *parts = search->tester->parts;

	for_each_port_of(search->fabric, node, port)
		if (is_in_scope(search, port, scope) &&
		    (parts[port].was_full || parts[peer_of(search->fabric, port)].was_full))
			return true;
	return false;
}

/* The same number for both directions of a cable, and for the host at its end. */
static uint32_t cable_of(const struct switch_search *search, uint32_t part)
{
	const struct link_tester *tester = search->tester;
	uint32_t port = is_channel(tester, part)
				? part
				: port_of_endpoint(tester->finder, endpoint_of_part(tester, part));

	return MIN(port, peer_of(search->fabric, port));
}

/* Whether the flows from `first` on need fewer cables to explain them than make a switch. */
static bool few_cables_explain(const struct switch_search *search, const GArray *flows, guint first,
			       uint32_t *cables, unsigned count)
{
	uint32_t suspects[MAX_PARTS];

	for (guint i = first; i < flows->len; i++) {
		unsigned found = slow_flow_suspects(
			search->tester, slow_flow_at(search->tester, member_at(flows, i)),
			suspects);
		bool is_explained = false;

		for (unsigned s = 0; s < found; s++)
			is_explained |= parts_include(cables, count, cable_of(search, suspects[s]));
		if (is_explained)
			continue;
		for (unsigned s = 0; s < found && count + 1 < FEWEST_FOR_A_SWITCH; s++) {
			cables[count] = cable_of(search, suspects[s]);
			if (few_cables_explain(search, flows, i + 1, cables, count + 1))
				return true;
		}
		return false;
	}
	return true;
}

/* Drops the flows that another switch explains, and the list if this switch does not fit. */
static void prune(struct switch_search *search, guint index)
{
	GArray **flows = &search->flows[index];
	uint32_t cables[FEWEST_FOR_A_SWITCH];

	for (guint i = *flows ? (*flows)->len : 0; i--;)
		if (slow_flow_at(search->tester, member_at(*flows, i))->is_of_switch)
			g_array_remove_index(*flows, i);
	if (*flows && (has_full_link(search, index / SWITCH_SCOPES, index % SWITCH_SCOPES) ||
		       few_cables_explain(search, *flows, 0, cables, 0)))
		g_clear_pointer(flows, g_array_unref);
}

/* Returns the list that explains most flows, or NONE. Of a switch's two, the uplinks win a tie. */
static guint find_best(struct switch_search *search)
{
	guint best = NONE;

	for (guint i = SWITCH_SCOPES * search->fabric->nodes->len; i--;) {
		prune(search, i);
		if (search->flows[i] &&
		    (best == NONE || search->flows[i]->len > search->flows[best]->len))
			best = i;
	}
	return best;
}

static bool are_the_same(const GArray *a, const GArray *b)
{
	return a && a->len == b->len && !memcmp(a->data, b->data, a->len * sizeof(uint32_t));
}

static void add_switch(const struct switch_search *search, struct slow_switch *slow, uint32_t node,
		       enum switch_scope scope)
{
	g_array_append_val(slow->nodes, node);
	for_each_port_of(search->fabric, node, port) {
		uint32_t channels[] = { port, peer_of(search->fabric, port) };

		for (size_t i = 0; is_in_scope(search, port, scope) && i < G_N_ELEMENTS(channels);
		     i++)
			if (search->tester->parts[channels[i]].best_gbps > 0)
				g_array_append_val(slow->channels, channels[i]);
	}
}

static struct slow_switch take_switch(struct switch_search *search, guint best)
{
	const GArray *flows = search->flows[best];
	struct slow_switch slow = { members_new(), members_new(), best % SWITCH_SCOPES,
				    member_at(flows, 0), false };

	add_switch(search, &slow, best / SWITCH_SCOPES, slow.scope);
	for_each_node(search->fabric, node)
		for (enum switch_scope scope = SWITCH_SCOPES;
		     node != best / SWITCH_SCOPES && scope--;)
			if (are_the_same(search->flows[SWITCH_SCOPES * node + scope], flows)) {
				add_switch(search, &slow, node, scope);
				break;
			}
	for (guint i = 0; i < flows->len; i++) {
		struct flow_record *record = slow_flow_at(search->tester, member_at(flows, i));

		record->is_of_switch = true;
		if (record->is_alone && !slow.is_confirmed)
			slow.record = member_at(flows, i);
		slow.is_confirmed |= record->is_alone;
	}
	return slow;
}

static void slow_switch_clear(void *element)
{
	g_array_unref(((struct slow_switch *)element)->nodes);
	g_array_unref(((struct slow_switch *)element)->channels);
}

GArray *find_slow_switches(struct link_tester *tester)
{
	const struct fabric *fabric = tester->prober->fabric;
	GArray *switches = g_array_new(false, false, sizeof(struct slow_switch));

	g_array_set_clear_func(switches, slow_switch_clear);
	if (tester->slow_flows->len < FEWEST_FOR_A_SWITCH)
		return switches;

	g_autofree GArray **flows = g_new0(GArray *, SWITCH_SCOPES * fabric->nodes->len);
	struct switch_search search = { tester, fabric, tester->shape, flows };

	list_flows(&search);
	for (guint best; (best = find_best(&search)) != NONE;) {
		struct slow_switch slow = take_switch(&search, best);

		g_array_append_val(switches, slow);
	}
	return switches;
}

struct finding *add_slow_switch(struct prober *prober, const struct slow_switch *slow,
				const char *message, double gbps, double usable, uint8_t *statuses)
{
	struct finding *finding =
		finding_add(prober->findings, CHECK_SLOW_SWITCH, SEVERITY_ERROR, "%s", message);

	for (guint i = 0; i < slow->nodes->len; i++) {
		uint32_t port = port_index(prober->fabric, member_at(slow->nodes, i), 0);

		finding_add_end(finding, port);
		g_hash_table_add(prober->slow_ports, GUINT_TO_POINTER(port));
	}
	for (guint i = 0; i < slow->channels->len; i++)
		statuses[member_at(slow->channels, i)] = LINK_SUSPECT;
	finding_add_text(finding, "links", slow->scope == SWITCH_UPLINKS ? "uplinks" : "all");
	finding_add_figure(finding, "gbps", gbps);
	finding_add_figure(finding, "usable_gbps", usable);
	finding->weight = usable / gbps;
	if (slow->nodes->len > 1)
		finding_set_action(
			finding,
			"probe again with hosts of more leaves, to tell which switch it is");
	return finding;
}

struct finding *report_slow_switch(struct prober *prober, const struct slow_switch *slow,
				   double gbps, double usable, uint8_t *statuses)
{
	g_autofree char *message = g_strdup_printf(
		"%s %s are slow: they carry about %s Gb/s each, of a usable %s",
		slow->nodes->len > 1 ? "on one of these switches, all tested" : "all its tested",
		slow->scope == SWITCH_UPLINKS ? "uplinks" : "links", figure_label(gbps).text,
		figure_label(usable).text);

	return add_slow_switch(prober, slow, message, gbps, usable, statuses);
}
