#include "probe/links/adaptive.h"

#include "fabric/names.h"
#include "fabric/tables.h"
#include "probe/failures.h"
#include "route/distance.h"
#include "route/shape.h"

enum {
	ROUNDS = 3
};

/* Adaptive routing does not spread flows perfectly, so they are judged more mildly than others. */
#define SHARE_OF_A_FAIR_FLOW 0.8

bool is_adaptive_channel(const struct fabric *fabric, uint32_t channel)
{
	return peer_of(fabric, channel) != NONE && link_joins_switches(fabric, channel) &&
	       (routes_adaptively(node_of(fabric, channel)) ||
		routes_adaptively(node_of(fabric, peer_of(fabric, channel))));
}

/* The end whose switch's links are compared: the lower one in a tree, and else the sending one. */
static uint32_t hub_end(const struct shape *shape, const struct fabric *fabric, uint32_t channel)
{
	return is_uplink(shape, fabric, peer_of(fabric, channel)) ? peer_of(fabric, channel)
								  : channel;
}

struct endpoint_position {
	uint32_t pod, leaf, endpoint;
};

static int compare_positions(const void *left, const void *right)
{
	const struct endpoint_position *a = left, *b = right;

	return COMPARE(a->pod, b->pod) ?: COMPARE(a->leaf, b->leaf) ?: COMPARE(a->endpoint, b->endpoint);
}

/* By pod and leaf, so that a partner half the list away lies across the top of the tree. */
static GArray *order_endpoints(const struct link_tester *tester)
{
	const struct fabric *fabric = tester->prober->fabric;
	GArray *positions = g_array_new(false, false, sizeof(struct endpoint_position));

	for_each_endpoint(tester->prober->probing, endpoint) {
		struct endpoint_position position = { NONE,
						      leaf_of_endpoint(tester->finder, endpoint),
						      endpoint };

		for_each_port_of(fabric, position.leaf, port)
			position.pod = MIN(position.pod, switch_behind(fabric, port));
		if (is_testable(tester->prober, endpoint))
			g_array_append_val(positions, position);
	}
	g_array_sort(positions, compare_positions);
	return positions;
}

/* By node: whether its hosts' traffic may use a wanted channel. Free it. */
static bool *leaves_below(const struct fabric *fabric, const bool *wanted)
{
	g_autoptr(Shape) shape = shape_new(fabric);
	g_autofree bool *is_done = g_new0(bool, fabric->nodes->len);
	bool *is_below = g_new0(bool, fabric->nodes->len);

	for_each_port(fabric, channel) {
		if (!wanted[channel] || !is_adaptive_channel(fabric, channel))
			continue;

		uint32_t hub = port_at(fabric, hub_end(shape, fabric, channel))->node;
		g_autofree uint32_t *distances =
			is_done[hub] ? NULL : switch_distances(fabric, hub, NULL);

		is_done[hub] = true;
		for (uint32_t node = 0; distances && node < fabric->nodes->len; node++)
			is_below[node] |=
				!shape->tier_count || distances[node] == shape->tier_of[hub];
	}
	return is_below;
}

GPtrArray *plan_adaptive(const struct link_tester *tester, const bool *wanted)
{
	g_autoptr(GArray) positions = order_endpoints(tester);
	g_autofree bool *is_below = leaves_below(tester->prober->fabric, wanted);
	GPtrArray *plan = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	guint half = positions->len / 2;

	/*
	 * The partners change, so that a weak link at the far end does not hold back every round.
	 */
	for (unsigned round = 0; round < ROUNDS; round++) {
		g_autoptr(GArray) flows = flows_new();

		for (guint i = 0; i < half; i++) {
			const struct endpoint_position *a =
				&g_array_index(positions, struct endpoint_position, i);
			const struct endpoint_position *b = &g_array_index(
				positions, struct endpoint_position,
				positions->len - half + (i + (round * half + 1) / ROUNDS) % half);

			if (a->leaf == b->leaf || !(is_below[a->leaf] || is_below[b->leaf]))
				continue;
			flows_add(flows, a->endpoint, b->endpoint, 0);
			flows_add(flows, b->endpoint, a->endpoint, 0);
		}
		if (flows->len)
			g_ptr_array_add(plan, g_steal_pointer(&flows));
	}
	return plan;
}

struct parallel_comparison {
	struct link_tester *tester;
	const struct fabric *fabric;
	struct shape *shape;
	/* By channel: */
	float *shares; /* of its usable rate, in this round; negative if unknown */
	float *peers; /* the share of the links beside it when those were full and it was not; or 0
		       */
	/* By leaf: the best flow from its hosts, or infinite once one was fair or had an excuse. */
	float *leaf_gbps;
};

/* The median share of the channels that a switch could choose in place of this one. */
static double share_beside(const struct parallel_comparison *comparison, uint32_t channel)
{
	const struct fabric *fabric = comparison->fabric;
	uint32_t hub = hub_end(comparison->shape, fabric, channel);
	bool goes_up = is_uplink(comparison->shape, fabric, hub);
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(float));

	for_each_port_of(fabric, port_at(fabric, hub)->node, port) {
		bool is_parallel =
			goes_up ? is_uplink(comparison->shape, fabric, port)
				: switch_behind(fabric, port) == switch_behind(fabric, hub);
		uint32_t other = hub == channel ? port : peer_of(fabric, port);

		if (is_parallel && other != channel && comparison->shares[other] >= 0)
			g_array_append_val(shares, comparison->shares[other]);
	}
	g_array_sort(shares, compare_floats);
	return shares->len ? g_array_index(shares, float, shares->len / 2) : 0;
}

/* False if the switches could have chosen a shortest path that had room in this round. */
static bool may_be_held_back(const struct parallel_comparison *comparison, uint32_t from_leaf,
			     uint32_t to_leaf)
{
	const struct fabric *fabric = comparison->fabric;
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
	g_autofree uint32_t *from = switch_distances(fabric, from_leaf, order);
	g_autofree uint32_t *to = switch_distances(fabric, to_leaf, NULL);
	g_autofree bool *is_reached = g_new0(bool, fabric->nodes->len);

	is_reached[from_leaf] = true;
	for (guint i = 0; i < order->len; i++) {
		uint32_t node = g_array_index(order, uint32_t, i);

		for_each_port_of(fabric, node, channel) {
			uint32_t next = switch_behind(fabric, channel);
			float share = comparison->shares[channel];
			bool has_room =
				share >= 0 &&
				share < comparison->tester->prober->rules->median_percent / 100;

			if (next == NONE || from[node] + to[next] != from[to_leaf])
				continue;
			if (!has_room && !routes_adaptively(node_at(fabric, node)))
				return true;
			is_reached[next] |= is_reached[node] && has_room;
		}
	}
	return !is_reached[to_leaf];
}

static void note_flow(struct parallel_comparison *comparison, const struct flow *flow)
{
	const struct link_tester *tester = comparison->tester;
	const struct measurement *measurement =
		measurement_at(tester->prober->probing, flow->measurement);
	uint32_t leaf = leaf_of_endpoint(tester->finder, flow->from);
	float *best = &comparison->leaf_gbps[leaf];

	/* A host that is slow on its own leaf says nothing of the links above it. */
	if (isinf(*best) || !tester->parts[host_part(tester, flow->from, false)].has_passed ||
	    !tester->parts[host_part(tester, flow->to, true)].has_passed)
		return;
	if (measurement->figure >= SHARE_OF_A_FAIR_FLOW * measurement->usable_gbps ||
	    may_be_held_back(comparison, leaf, leaf_of_endpoint(tester->finder, flow->to)))
		*best = INFINITY;
	else
		*best = fmaxf(*best, measurement->figure);
}

/* Links that are mostly weak alike, or have none beside them, show only in the flows. */
static void report_slow_leaves(const struct parallel_comparison *comparison)
{
	for_each_node(comparison->fabric, leaf) {
		double gbps = comparison->leaf_gbps[leaf];

		if (!gbps || isinf(gbps))
			continue;

		struct finding *finding = finding_add(
			comparison->tester->prober->findings, CHECK_PROBE_UNTESTED,
			SEVERITY_WARNING,
			"its hosts send at most %s Gb/s each to other leaves, though links on the "
			"way are not full; under adaptive routing, no one cable stands out",
			figure_label(gbps).text);

		finding_add_end(finding, port_index(comparison->fabric, leaf, 0));
		finding_add_figure(finding, "gbps", gbps);
		finding_set_action(finding, "probe again with adaptive routing off; or with one "
					    "adapter of each host, if they have several");
	}
}

static void run_and_count(struct parallel_comparison *comparison, GArray *flows,
			  const bool *selected)
{
	struct link_tester *tester = comparison->tester;
	struct prober *prober = tester->prober;
	g_autofree uint64_t *before = link_tester_read_bytes(tester, selected);
	double gbps = 0, bytes = 0;
	unsigned mtu = 0;

	round_run(prober, &tester->traffic, flows, false);

	g_autofree uint64_t *after = link_tester_read_bytes(tester, selected);

	for (guint i = 0; i < flows->len; i++) {
		if (!flow_succeeded(prober, flow_at(flows, i)))
			continue;
		gbps += measurement_at(prober->probing, flow_at(flows, i)->measurement)->figure;
		mtu = measurement_at(prober->probing, flow_at(flows, i)->measurement)->mtu;
		bytes += flow_at(flows, i)->moved_bytes;
	}
	for_each_port(comparison->fabric, channel) {
		struct path_part *part = &tester->parts[channel];
		double usable = selected[channel]
					? tester->scale * channel_usable_gbps(comparison->fabric,
									      channel, mtu)
					: 0;

		part->flows += selected[channel] && prober->probing->is_plan;
		comparison->shares[channel] = -1;
		if (!bytes || !usable || after[channel] == UINT64_MAX ||
		    after[channel] < before[channel])
			continue;

		double carried = (double)(after[channel] - before[channel]) * gbps / bytes;

		comparison->shares[channel] = (float)(carried / usable);
		part->best_gbps = fmaxf(part->best_gbps, (float)carried);
		part->counted_bytes += after[channel] - before[channel];
		part->was_counted = true;
		part->flows += carried > 0;
		part->has_passed |= carried / usable >= prober->rules->median_percent / 100;
	}
	for (guint i = 0; i < flows->len; i++)
		if (flow_succeeded(prober, flow_at(flows, i)))
			note_flow(comparison, flow_at(flows, i));
	diagnose_failures(prober, &tester->traffic, flows);
}

/*
 * While there is room on the others, a switch need not use a link, so only full ones are a measure.
 */
static void note_underused_links(struct parallel_comparison *comparison, const bool *selected)
{
	for_each_port(comparison->fabric, channel) {
		if (!selected[channel] || comparison->shares[channel] < 0 ||
		    comparison->tester->parts[channel].has_passed)
			continue;

		double beside = share_beside(comparison, channel);

		if (beside >= comparison->tester->prober->rules->median_percent / 100 &&
		    !are_alike(comparison->tester, beside, comparison->shares[channel]))
			comparison->peers[channel] = (float)beside;
	}
}

/* Its best share if it is a laggard that never passed, and else infinite. */
static double weakness_of(const struct parallel_comparison *comparison, uint32_t channel)
{
	if (channel == NONE || !comparison->peers[channel] ||
	    comparison->tester->parts[channel].has_passed)
		return INFINITY;
	return comparison->tester->parts[channel].best_gbps /
	       channel_usable_gbps(comparison->fabric, channel, 0);
}

/* The channels that feed this one, and those that it feeds. */
static GArray *channels_in_series(const struct fabric *fabric, uint32_t channel)
{
	GArray *series = g_array_new(false, false, sizeof(uint32_t));
	uint32_t back = peer_of(fabric, channel);

	for_each_port_of(fabric, port_at(fabric, channel)->node, port)
		if (port != channel)
			g_array_append_vals(series, &port_at(fabric, port)->peer, 1);
	for_each_port_of(fabric, port_at(fabric, back)->node, port)
		if (port != back)
			g_array_append_val(series, port);
	return series;
}

/* A weak link holds back those before and after it, so only the weakest of a chain are named. */
static void report_if_weakest(struct parallel_comparison *comparison, uint32_t channel,
			      uint8_t *statuses)
{
	const struct fabric *fabric = comparison->fabric;
	struct link_tester *tester = comparison->tester;
	g_autoptr(GArray) series = channels_in_series(fabric, channel);
	g_autoptr(GArray) group = g_array_new(false, false, sizeof(uint32_t));
	double weakness = weakness_of(comparison, channel);

	g_array_append_val(group, channel);
	for (guint i = 0; i < series->len; i++) {
		uint32_t other = g_array_index(series, uint32_t, i);

		if (weakness_of(comparison, other) < weakness)
			return;
		if (are_alike(tester, weakness, weakness_of(comparison, other)))
			g_array_append_val(group, other);
	}

	struct finding *finding =
		finding_add(tester->prober->findings, CHECK_SLOW_LINK, SEVERITY_ERROR,
			    "%s at most %s Gb/s under adaptive routing, %.0f%% of what the full "
			    "links beside it did",
			    group->len > 1 ? "one of these cables carried" : "carried",
			    figure_label(tester->parts[channel].best_gbps).text,
			    100 * weakness / tester->scale / comparison->peers[channel]);

	finding_add_number(finding, "cables", group->len);
	finding_add_figure(finding, "gbps", tester->parts[channel].best_gbps);
	finding_add_figure(finding, "usable_gbps", channel_usable_gbps(fabric, channel, 0));
	finding->weight = 1 / weakness;
	for (guint i = 0; i < group->len; i++) {
		uint32_t member = g_array_index(group, uint32_t, i), back = peer_of(fabric, member);

		finding_add_link(finding, fabric, member);
		statuses[member] = group->len > 1 ? LINK_SUSPECT : LINK_SLOW;
		if (isfinite(weakness_of(comparison, back)))
			statuses[back] = statuses[member];
	}
}

void compare_parallel_links(struct link_tester *tester, const GPtrArray *plan, const bool *wanted,
			    uint8_t *statuses)
{
	const struct fabric *fabric = tester->prober->fabric;
	g_autoptr(Shape) shape = plan->len ? shape_new(fabric) : NULL;
	g_autofree float *shares = g_new0(float, fabric->ports->len);
	g_autofree float *peers = g_new0(float, fabric->ports->len);
	g_autofree bool *selected = g_new0(bool, fabric->ports->len);
	g_autofree float *leaf_gbps = g_new0(float, fabric->nodes->len);
	struct parallel_comparison comparison = { tester, fabric, shape, shares, peers, leaf_gbps };

	for_each_port(fabric, channel)
		selected[channel] = is_adaptive_channel(fabric, channel);
	for (guint round = 0; round < plan->len; round++) {
		run_and_count(&comparison, plan->pdata[round], selected);
		note_underused_links(&comparison, selected);
	}

	guint findings = tester->prober->findings->len;

	for_each_port(fabric, channel)
		if (wanted[channel] && !statuses[channel] &&
		    isfinite(weakness_of(&comparison, channel)))
			report_if_weakest(&comparison, channel, statuses);
	if (tester->prober->findings->len == findings)
		report_slow_leaves(&comparison);
}
