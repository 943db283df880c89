#include "probe/links/adaptive.h"

#include "probe/failures.h"
#include "probe/links/switches.h"
#include "probe/links/uplinks.h"
#include "route/ways.h"

/* A link lags if it carries less than this share of what the full ones beside it do. */
#define SHARE_OF_A_LAGGARD 0.9

struct parallel_comparison {
	struct link_tester *tester;
	const struct fabric *fabric;
	const struct shape *shape;
	/* By channel: */
	const bool *selected;
	uint8_t *statuses;
	float *shares; /* of its usable rate, in this round; negative if unknown */
	/* The share of the links beside it when those were full; or 0. */
	float *peers;
	float *own; /* its own highest share in those rounds */
	const bool *is_underfed; /* by node: see find_underfed_switches() */
};

/* Counters of one round are free of the flows' noise, so this needs no margin. */
static double full_share(const struct parallel_comparison *comparison)
{
	return comparison->tester->prober->rules->median_percent / 100;
}

/*
 * Returns the median share of the channels beside this one. If its leaf had more to send or receive
 * than got through, any that the sending switch could have taken instead will do as well.
 */
static double share_beside(const struct parallel_comparison *comparison, uint32_t channel,
			   const bool *is_held_back)
{
	const struct fabric *fabric = comparison->fabric;
	uint32_t hub = hub_end(comparison->shape, fabric, channel);
	bool goes_up = is_uplink(comparison->shape, fabric, hub);
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(float));
	float best_choice = 0;

	for_each_port_of(fabric, port_at(fabric, hub)->node, port) {
		bool is_parallel =
			goes_up ? is_uplink(comparison->shape, fabric, port)
				: switch_behind(fabric, port) == switch_behind(fabric, hub);
		uint32_t other = hub == channel ? port : peer_of(fabric, port);

		if (!is_parallel || other == channel || comparison->shares[other] < 0)
			continue;
		g_array_append_val(shares, comparison->shares[other]);
		if (node_of(fabric, other) == node_of(fabric, channel) &&
		    is_held_back[2 * port_at(fabric, hub)->node + (hub != channel)])
			best_choice = fmaxf(best_choice, comparison->shares[other]);
	}
	g_array_sort(shares, compare_floats);
	return shares->len ? fmaxf(best_choice, g_array_index(shares, float, shares->len / 2)) : 0;
}

/* A link's bytes become a rate as the flows' own do. */
static void note_shares(struct parallel_comparison *comparison, const GArray *flows,
			const uint64_t *before, const uint64_t *after)
{
	struct link_tester *tester = comparison->tester;
	double gbps = 0, bytes = 0;
	unsigned mtu = 0;

	for (guint i = 0; i < flows->len; i++) {
		if (!flow_succeeded(tester->prober, flow_at(flows, i)))
			continue;

		const struct measurement *measurement =
			measurement_of_flow(tester->prober, flow_at(flows, i));

		gbps += measurement->figure;
		mtu = measurement->mtu;
		bytes += flow_at(flows, i)->moved_bytes;
	}
	for_each_port(comparison->fabric, channel) {
		struct path_part *part = &tester->parts[channel];
		double usable = comparison->selected[channel]
					? channel_usable_gbps(comparison->fabric, channel, mtu)
					: 0;

		part->flows += comparison->selected[channel] && tester->prober->probing->is_plan;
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
		part->was_full |= comparison->shares[channel] >= full_share(comparison);
	}
}

static void run_and_count(struct parallel_comparison *comparison, GArray *flows, bool is_retest)
{
	struct link_tester *tester = comparison->tester;
	g_autofree uint64_t *before = link_tester_read_bytes(tester, comparison->selected);

	round_run(tester->prober, &tester->traffic, flows, is_retest);

	g_autofree uint64_t *after = link_tester_read_bytes(tester, comparison->selected);

	note_shares(comparison, flows, before, after);
	diagnose_failures(tester->prober, &tester->traffic, flows);
}

/*
 * An uplink that is in no group brings its upper switch nothing, so the links after that switch can
 * lag though they are sound. Returns by node whether that holds for its exits. Free the result.
 */
static bool *find_underfed_switches(const struct fabric *fabric, const struct shape *shape)
{
	bool *is_underfed = g_new0(bool, fabric->nodes->len + 1);

	for (unsigned tier = 1; tier < shape->tier_count; tier++)
		for_each_port(fabric, port)
			if (shape->tier_of[port_at(fabric, port)->node] == tier &&
			    is_uplink(shape, fabric, port) &&
			    (is_underfed[port_at(fabric, port)->node] ||
			     is_ungrouped_uplink(shape, fabric, port)))
				is_underfed[switch_behind(fabric, port)] = true;
	for (unsigned tier = shape->tier_count; tier > 1; tier--)
		for_each_port(fabric, port)
			if (shape->tier_of[port_at(fabric, port)->node] == tier &&
			    is_uplink(shape, fabric, port))
				is_underfed[port_at(fabric, port)->node] |=
					is_underfed[switch_behind(fabric, port)];
	return is_underfed;
}

/* While there is room on the others, a switch need not use a link, so only full ones are a measure.
 */
static void note_underused_links(struct parallel_comparison *comparison, const GArray *flows)
{
	g_autofree bool *is_held_back = find_held_back_leaves(comparison->tester, flows);

	for_each_port(comparison->fabric, channel) {
		if (comparison->shares[channel] < 0 ||
		    comparison->tester->parts[channel].was_full ||
		    comparison->is_underfed[port_at(comparison->fabric, channel)->node])
			continue;

		double beside = share_beside(comparison, channel, is_held_back);

		if (beside < full_share(comparison))
			continue;
		comparison->peers[channel] = (float)beside;
		comparison->own[channel] =
			fmaxf(comparison->own[channel], comparison->shares[channel]);
	}
}

static double best_share_of(const struct parallel_comparison *comparison, uint32_t channel)
{
	return comparison->tester->parts[channel].best_gbps /
	       channel_usable_gbps(comparison->fabric, channel, 0);
}

/* A weak link is at its limit whenever it lags. One that has carried more was held back by another.
 */
static bool lags(const struct parallel_comparison *comparison, uint32_t channel)
{
	if (channel == NONE || comparison->tester->parts[channel].was_full ||
	    !comparison->peers[channel])
		return false;

	double best = best_share_of(comparison, channel);

	return best < SHARE_OF_A_LAGGARD * comparison->peers[channel] &&
	       comparison->own[channel] >= SHARE_OF_A_LAGGARD * best;
}

/*
 * Returns the best share of a channel that lags, or whose way back does and that was never full
 * either. Returns infinity for any other.
 */
static double weakness_of(const struct parallel_comparison *comparison, uint32_t channel)
{
	const struct path_part *parts = comparison->tester->parts;

	if (channel == NONE || parts[channel].was_full || !(parts[channel].best_gbps > 0) ||
	    !(lags(comparison, channel) || lags(comparison, peer_of(comparison->fabric, channel))))
		return INFINITY;
	return best_share_of(comparison, channel);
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

static const struct node *hub_of(const struct parallel_comparison *comparison, uint32_t channel)
{
	return node_of(comparison->fabric, hub_end(comparison->shape, comparison->fabric, channel));
}

/* A weak link holds back those before and after it, so only the weakest of a chain are named. */
static void report_if_weakest(struct parallel_comparison *comparison, uint32_t channel)
{
	const struct fabric *fabric = comparison->fabric;
	uint8_t *statuses = comparison->statuses;
	struct link_tester *tester = comparison->tester;
	g_autoptr(GArray) series = channels_in_series(fabric, channel);
	g_autoptr(GArray) group = g_array_new(false, false, sizeof(uint32_t));
	double weakness = weakness_of(comparison, channel);

	g_array_append_val(group, channel);
	for (guint i = 0; i < series->len; i++) {
		uint32_t other = g_array_index(series, uint32_t, i);

		/* Traffic that has come down to a switch does not go up again. */
		if (isinf(weakness_of(comparison, other)) ||
		    (comparison->shape->tier_count &&
		     hub_of(comparison, other) == hub_of(comparison, channel)))
			continue;

		if (weakness_of(comparison, other) < weakness)
			return;
		if (weakness >= full_share(comparison) * weakness_of(comparison, other))
			g_array_append_val(group, other);
	}

	struct finding *finding =
		finding_add(tester->prober->findings, CHECK_SLOW_LINK, SEVERITY_ERROR,
			    "%s at most %s Gb/s under adaptive routing, %.0f%% of what the full "
			    "links beside it did",
			    group->len > 1 ? "one of these cables carried" : "carried",
			    figure_label(tester->parts[channel].best_gbps).text,
			    100 * weakness / comparison->peers[channel]);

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

/* If several of a switch's cables lag and none of its links was ever full, it is the switch. */
static void report_if_all_lag(struct parallel_comparison *comparison, uint32_t node)
{
	const struct path_part *parts = comparison->tester->parts;
	g_autoptr(GArray) nodes = g_array_append_val(members_new(), node);
	g_autoptr(GArray) channels = members_new();
	uint32_t best = NONE;
	unsigned lagging = 0;

	for_each_port_of(comparison->fabric, node, port) {
		uint32_t ways[] = { port, peer_of(comparison->fabric, port) };

		if (ways[1] == NONE)
			continue;
		if (parts[ways[0]].was_full || parts[ways[1]].was_full)
			return;
		if (comparison->selected[port])
			g_array_append_vals(channels, ways, 2);

		uint32_t laggard =
			ways[weakness_of(comparison, ways[1]) < weakness_of(comparison, ways[0])];

		if (isfinite(weakness_of(comparison, laggard)) && !comparison->statuses[laggard]) {
			lagging++;
			best = best == NONE || parts[laggard].best_gbps > parts[best].best_gbps
				       ? laggard
				       : best;
		}
	}
	if (lagging >= FEWEST_FOR_A_SWITCH)
		report_slow_switch(comparison->tester->prober,
				   &(struct slow_switch){ .nodes = nodes, .channels = channels },
				   parts[best].best_gbps,
				   channel_usable_gbps(comparison->fabric, best, 0),
				   comparison->statuses);
}

static bool any_lags(const struct parallel_comparison *comparison)
{
	for_each_port(comparison->fabric, channel)
		if (lags(comparison, channel))
			return true;
	return false;
}

/* A weak link makes others lag, and hides others. With new partners, those show what they carry. */
static void run_with_other_partners(struct parallel_comparison *comparison, const bool *wanted)
{
	g_autoptr(GPtrArray) plan = plan_adaptive_again(comparison->tester, wanted);

	for (guint round = 0; round < plan->len && any_lags(comparison) &&
			      prober_may_retest(comparison->tester->prober);
	     round++) {
		run_and_count(comparison, plan->pdata[round], true);
		note_underused_links(comparison, plan->pdata[round]);
	}
}

void compare_parallel_links(struct link_tester *tester, const GPtrArray *plan, const bool *wanted,
			    uint8_t *statuses)
{
	const struct fabric *fabric = tester->prober->fabric;
	g_autofree float *shares = g_new0(float, fabric->ports->len + 1);
	g_autofree float *peers = g_new0(float, fabric->ports->len + 1);
	g_autofree float *own = g_new0(float, fabric->ports->len + 1);
	g_autofree bool *selected = adaptive_channels_in_reach(tester);
	g_autofree bool *is_underfed = find_underfed_switches(fabric, tester->shape);
	struct parallel_comparison comparison = { tester,   fabric,   tester->shape,
						  selected, statuses, shares,
						  peers,    own,      is_underfed };

	if (!plan->len)
		return;
	for (guint round = 0; round < plan->len; round++) {
		run_and_count(&comparison, plan->pdata[round], false);
		note_underused_links(&comparison, plan->pdata[round]);
	}
	run_with_other_partners(&comparison, wanted);
	for_each_node(fabric, node)
		report_if_all_lag(&comparison, node);
	for_each_port(fabric, channel)
		if (wanted[channel] && !statuses[channel] && lags(&comparison, channel))
			report_if_weakest(&comparison, channel);
	report_slow_uplinks(tester, plan, statuses);
}
