#include "probe/links/uplinks.h"

#include "base/each.h"
#include "probe/failures.h"
#include "probe/links/adaptive_plan.h"
#include "probe/links/switches.h"
#include "route/ways.h"

/* Adaptive routing does not spread flows perfectly, so these are milder than the pass mark. */
#define SHARE_OF_THE_MEDIAN_GROUP 0.9
#define LEAST_SHARE_OF_ANY_GROUP 0.85

enum uplink_way {
	WAY_UP,
	WAY_DOWN,
	WAYS
};

/* The traffic across the uplinks of a group, which is a leaf or a pod, in one direction. */
struct uplink_traffic {
	double capacity_gbps;
	unsigned links;
	bool is_blamed; /* one of the uplinks, or all */
	bool is_cleared; /* an uplink was full or is blamed, or the group was fast alone */
	double best_share; /* of what it should have carried, in any round; 0 if unknown */
	/* In one round, of all its flows, and of those that nothing known holds back: */
	double offered_gbps, free_offered_gbps, free_gbps;
};

struct uplink_search {
	const struct link_tester *tester;
	const struct fabric *fabric;
	const uint8_t *statuses; /* or NULL */
	unsigned tier;
	uint32_t *groups; /* by node */
	const struct uplink_search
		*tiers; /* the searches of all tiers, from the leaves up; or NULL */
	unsigned tier_count;
	struct uplink_traffic (*traffic)[WAYS]; /* by group */
};

static bool is_group_uplink(const struct uplink_search *search, uint32_t port)
{
	const struct shape *shape = search->tester->shape;

	if (!shape->tier_count)
		return is_adaptive_channel(search->tester->shape, search->fabric, port);
	return shape->tier_of[port_at(search->fabric, port)->node] == search->tier &&
	       is_uplink(shape, search->fabric, port);
}

static uint32_t channel_of(const struct uplink_search *search, uint32_t uplink, enum uplink_way way)
{
	return way == WAY_UP ? uplink : peer_of(search->fabric, uplink);
}

static struct uplink_search search_new(const struct link_tester *tester, const uint8_t *statuses,
				       unsigned tier)
{
	const struct fabric *fabric = tester->prober->fabric;
	struct uplink_search search = { tester,
					fabric,
					statuses,
					tier,
					groups_up_to(tester, tier),
					.traffic = g_malloc0_n(fabric->nodes->len + 1,
							       sizeof(*search.traffic)) };

	for_each_port(fabric, port)
		for (enum uplink_way way = 0; way < WAYS && is_group_uplink(&search, port); way++) {
			uint32_t node = port_at(fabric, port)->node,
				 channel = channel_of(&search, port, way);
			struct uplink_traffic *traffic = &search.traffic[search.groups[node]][way];

			if (is_ungrouped_uplink(tester->shape, fabric, channel))
				continue;
			traffic->capacity_gbps += channel_usable_gbps(fabric, channel, 0);
			traffic->links++;
			traffic->is_blamed |= statuses && statuses[channel];
			traffic->is_cleared |=
				tester->parts[channel].was_full || traffic->is_blamed;
		}
	return search;
}

static void search_clear(struct uplink_search *search)
{
	g_free(search->groups);
	g_free(search->traffic);
}

static uint32_t group_at(const struct uplink_search *search, const struct flow *flow,
			 enum uplink_way way)
{
	return search
		->groups[leaf_of(search->tester->prober, way == WAY_UP ? flow->from : flow->to)];
}

static bool is_blamed_end(const struct uplink_search *search, uint32_t endpoint,
			  enum uplink_way way)
{
	const struct prober *prober = search->tester->prober;
	uint32_t port = endpoint_at(prober->probing, endpoint)->port;

	return !search->tester->parts[host_part(search->tester, endpoint, way == WAY_DOWN)]
			.has_passed ||
	       (search->statuses && search->statuses[channel_of(search, port, way)]) ||
	       is_on_blamed_leaf(prober, endpoint);
}

static bool crosses_blamed_uplinks(const struct uplink_search *search, const struct flow *flow)
{
	for (unsigned i = 0; i < search->tier_count; i++) {
		const struct uplink_search *tier = &search->tiers[i];
		uint32_t from = group_at(tier, flow, WAY_UP), to = group_at(tier, flow, WAY_DOWN);

		if (from != to && (tier->traffic[from][WAY_UP].is_blamed ||
				   tier->traffic[to][WAY_DOWN].is_blamed))
			return true;
	}
	return false;
}

/* Whether the flow ran between two groups, and nothing that is blamed held it back. */
static bool is_free(const struct uplink_search *search, const struct flow *flow)
{
	return flow_succeeded(search->tester->prober, flow) &&
	       group_at(search, flow, WAY_UP) != group_at(search, flow, WAY_DOWN) &&
	       !is_blamed_end(search, flow->from, WAY_UP) &&
	       !is_blamed_end(search, flow->to, WAY_DOWN) && !crosses_blamed_uplinks(search, flow);
}

static void add_up_round(struct uplink_search *search, const GArray *flows)
{
	const struct prober *prober = search->tester->prober;

	for_each_node(search->fabric, group)
		for (struct uplink_traffic *way = search->traffic[group];
		     way < search->traffic[group] + WAYS; way++)
			way->offered_gbps = way->free_offered_gbps = way->free_gbps = 0;
	for (guint i = 0; i < flows->len; i++) {
		const struct flow *flow = flow_at(flows, i);

		for (enum uplink_way way = 0;
		     way < WAYS && flow_succeeded(prober, flow) &&
		     group_at(search, flow, WAY_UP) != group_at(search, flow, WAY_DOWN);
		     way++) {
			const struct measurement *measurement = measurement_of_flow(prober, flow);
			struct uplink_traffic *traffic =
				&search->traffic[group_at(search, flow, way)][way];
			double expected = marks_expected_gbps(&search->tester->marks,
							      measurement->usable_gbps);

			traffic->offered_gbps += expected;
			traffic->free_offered_gbps += is_free(search, flow) ? expected : 0;
			traffic->free_gbps += is_free(search, flow) ? measurement->figure : 0;
		}
	}
}

/* Of what its hosts and uplinks allow in the round that was added up; 0 if it had no free flow. */
static double share_in_round(const struct uplink_traffic *traffic)
{
	if (!(traffic->free_offered_gbps > 0 && traffic->capacity_gbps > 0))
		return 0;
	return traffic->free_gbps / traffic->free_offered_gbps /
	       fmin(1, traffic->capacity_gbps / traffic->offered_gbps);
}

bool *find_held_back_leaves(const struct link_tester *tester, const GArray *flows)
{
	struct uplink_search search = search_new(tester, NULL, 1);
	bool *is_held_back = g_new0(bool, WAYS *search.fabric->nodes->len + 1);

	add_up_round(&search, flows);
	for_each_node(search.fabric, leaf)
		for (enum uplink_way way = 0; way < WAYS; way++) {
			double share = share_in_round(&search.traffic[leaf][way]);

			is_held_back[WAYS * leaf + way] =
				share > 0 && share < tester->prober->rules->pass_percent / 100;
		}
	search_clear(&search);
	return is_held_back;
}

static void find_best_shares(struct uplink_search *search, const GPtrArray *plan)
{
	for_each_node(search->fabric, group)
		search->traffic[group][WAY_UP].best_share =
			search->traffic[group][WAY_DOWN].best_share = 0;
	for_each_item(GArray, plan, flows) {
		add_up_round(search, flows);
		for_each_node(search->fabric, group)
			for (struct uplink_traffic *way = search->traffic[group];
			     way < search->traffic[group] + WAYS; way++)
				way->best_share = fmax(way->best_share, share_in_round(way));
	}
}

static double median_share(const struct uplink_search *search, enum uplink_way way)
{
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(float));

	for_each_node(search->fabric, group) {
		float share = (float)search->traffic[group][way].best_share;

		if (share > 0)
			g_array_append_val(shares, share);
	}
	g_array_sort(shares, compare_floats);
	return shares->len ? fmin(1, g_array_index(shares, float, shares->len / 2)) : 0;
}

/* Returns the group with the lowest share that is not cleared, or NONE. */
static uint32_t worst_group(const struct uplink_search *search, enum uplink_way way)
{
	uint32_t worst = NONE;

	for_each_node(search->fabric, group) {
		const struct uplink_traffic *traffic = &search->traffic[group][way];

		if (!traffic->is_cleared && traffic->best_share > 0 &&
		    (worst == NONE || traffic->best_share < search->traffic[worst][way].best_share))
			worst = group;
	}
	return worst;
}

/* The free flows of one round across a group's uplinks, with each host in one of them at most. */
static GArray *flows_across(const struct uplink_search *search, const GArray *round, uint32_t group,
			    enum uplink_way way)
{
	const struct prober *prober = search->tester->prober;
	g_autofree bool *is_busy = g_new0(bool, prober->endpoint_states->len + 1);
	GArray *flows = flows_new();

	for (guint i = 0; i < round->len; i++) {
		const struct flow *flow = flow_at(round, i);
		bool *sends = &is_busy[endpoint_state_at(prober, flow->from)->host];
		bool *receives = &is_busy[endpoint_state_at(prober, flow->to)->host];

		if (!is_free(search, flow) || group_at(search, flow, way) != group || *sends ||
		    *receives)
			continue;
		*sends = *receives = true;
		flows_add(flows, flow->from, flow->to, flow->hops)->is_shared = true;
	}
	return flows;
}

/*
 * Hosts may lose rate by using all their rails both ways, so the group's flows run again without
 * that. Returns their best share, or 0 if they could not run.
 */
static double share_alone(struct uplink_search *search, const GPtrArray *plan, uint32_t group,
			  enum uplink_way way)
{
	struct prober *prober = search->tester->prober;
	double best = 0;

	for (guint i = 0; i < plan->len && best < SHARE_OF_THE_MEDIAN_GROUP; i++) {
		g_autoptr(GArray) flows = flows_across(search, plan->pdata[i], group, way);

		/* Fewer flows than uplinks could steer round what is slow. */
		if (!flows->len || (i && 2 * flows->len < search->traffic[group][way].links) ||
		    !prober_may_retest(prober))
			continue;
		round_run(prober, &search->tester->traffic, flows, true);
		add_up_round(search, flows);
		diagnose_failures(prober, &search->tester->traffic, flows);
		best = fmax(best, share_in_round(&search->traffic[group][way]));
	}
	return best;
}

static void add_group(struct uplink_search *search, uint32_t group, struct slow_switch *slow)
{
	for_each_port(search->fabric, port) {
		uint32_t node = port_at(search->fabric, port)->node;
		uint32_t ways[] = { port, peer_of(search->fabric, port) };

		if (search->groups[node] != group || !is_group_uplink(search, port))
			continue;
		if (!slow->nodes->len || member_at(slow->nodes, slow->nodes->len - 1) != node)
			g_array_append_val(slow->nodes, node);
		g_array_append_vals(slow->channels, ways, 2);
	}
	for (enum uplink_way way = 0; way < WAYS; way++)
		search->traffic[group][way].is_blamed = search->traffic[group][way].is_cleared =
			true;
}

/* Where the uplinks are a single cable, that is likelier than a switch. */
static bool report_if_one_cable(struct prober *prober, const struct slow_switch *slow, double gbps,
				double usable, uint8_t *statuses)
{
	uint32_t channel = member_at(slow->channels, 0), back = peer_of(prober->fabric, channel);

	for (guint i = 0; i < slow->channels->len; i++)
		if (member_at(slow->channels, i) != channel && member_at(slow->channels, i) != back)
			return false;

	struct finding *finding =
		finding_add(prober->findings, CHECK_SLOW_LINK, SEVERITY_ERROR,
			    "is its switch's only uplink, and carries %s Gb/s of a usable %s",
			    figure_label(gbps).text, figure_label(usable).text);

	finding_add_link(finding, prober->fabric, channel);
	finding_add_figure(finding, "gbps", gbps);
	finding_add_figure(finding, "usable_gbps", usable);
	statuses[channel] = statuses[back] = LINK_SLOW;
	return true;
}

/* The `worst` group, and with it all whose share is under `limit`. */
static void report_groups(struct uplink_search *search, uint32_t worst, enum uplink_way way,
			  double share, double limit, uint8_t *statuses)
{
	g_autoptr(GArray) nodes = members_new();
	g_autoptr(GArray) channels = members_new();
	struct slow_switch slow = { .nodes = nodes, .channels = channels, .scope = SWITCH_UPLINKS };
	const struct uplink_traffic *traffic = &search->traffic[worst][way];
	double usable = traffic->capacity_gbps / traffic->links;

	add_group(search, worst, &slow);
	for (uint32_t other; (other = worst_group(search, way)) != NONE &&
			     search->traffic[other][way].best_share < limit;)
		add_group(search, other, &slow);

	if (report_if_one_cable(search->tester->prober, &slow, share * usable, usable, statuses))
		return;

	g_autofree char *message = g_strdup_printf(
		"%s together carry only %.0f%% of what they should; under adaptive routing, no one "
		"cable stands out",
		nodes->len > 1 ? "the uplinks of one or more of these switches" : "its uplinks",
		100 * share);

	finding_set_action(add_slow_switch(search->tester->prober, &slow, message, share * usable,
					   usable, statuses),
			   "check the temperature, firmware and rate limits of the switch; if they "
			   "are sound, probe its uplinks with adaptive routing off");
}

/* One direction of one tier. A group that is blamed no longer counts against its partners. */
static void judge_groups(struct uplink_search *search, const GPtrArray *plan, enum uplink_way way,
			 uint8_t *statuses)
{
	bool may_all_be_slow = true;

	for (;;) {
		find_best_shares(search, plan);

		uint32_t worst = worst_group(search, way);
		double limit = SHARE_OF_THE_MEDIAN_GROUP * median_share(search, way);
		double share = worst == NONE ? INFINITY : search->traffic[worst][way].best_share;
		bool stands_out = share < limit;

		if (!stands_out && !(may_all_be_slow && share < LEAST_SHARE_OF_ANY_GROUP))
			return;
		limit = fmax(limit, LEAST_SHARE_OF_ANY_GROUP);
		share = share_alone(search, plan, worst, way);
		if (share > 0 && share < limit)
			report_groups(search, worst, way, share, stands_out ? 0 : limit, statuses);
		else
			may_all_be_slow &= stands_out;
		search->traffic[worst][way].is_cleared = true;
	}
}

void report_slow_uplinks(struct link_tester *tester, const GPtrArray *plan, uint8_t *statuses)
{
	struct uplink_search tiers[MAX_TIERS];
	unsigned count = MAX(tester->shape->tier_count, 2) - 1;

	for (unsigned i = 0; i < count; i++) {
		tiers[i] = search_new(tester, statuses, i + 1);
		tiers[i].tiers = tiers;
		tiers[i].tier_count = count;
	}
	for (unsigned i = 0; i < count; i++)
		for (enum uplink_way way = 0; way < WAYS; way++)
			judge_groups(&tiers[i], plan, way, statuses);
	for (unsigned i = 0; i < count; i++)
		search_clear(&tiers[i]);
}
