#include "probe/links/isolate.h"

#include <string.h>

enum {
	MOST_TRIES = 8, /* to separate one channel */
	MOST_CONFIRMATIONS = 2,
	FEWEST_FOR_A_COMMON_CAUSE = 3,
};

/* By part. */
struct part_state {
	uint8_t tries, confirmations;
	bool is_suspect, is_blamed, is_unresolved, was_looped;
};

struct isolation {
	struct link_tester *tester;
	struct route_finder *finder;
	const bool *wanted;
	struct part_state *states;
	GArray *causes;
};

static void update_states(struct isolation *isolation)
{
	struct link_tester *tester = isolation->tester;
	uint32_t suspects[MAX_PARTS];

	g_clear_pointer(&isolation->causes, g_array_unref);
	isolation->causes = causes_of(tester);
	for (struct part_state *state = isolation->states;
	     state < isolation->states + tester->part_count; state++)
		state->is_suspect = state->is_blamed = state->is_unresolved = false;
	for (guint i = 0; i < tester->slow_flows->len; i++)
		for (unsigned left = slow_flow_suspects(tester, slow_flow_at(tester, i), suspects);
		     left--;)
			isolation->states[suspects[left]].is_suspect = true;
	for (guint i = 0; i < isolation->causes->len; i++) {
		const struct cause *cause = cause_at(isolation->causes, i);
		bool is_single = cause_is_single(tester, cause);

		for (unsigned part = 0; part < cause->count; part++)
			*(is_single ? &isolation->states[cause->parts[part]].is_blamed
				    : &isolation->states[cause->parts[part]].is_unresolved) = true;
	}
	for_each_port(isolation->finder->fabric, channel)
		isolation->states[channel].is_unresolved |=
			isolation->wanted[channel] && isolation->finder->is_routed[channel] &&
			!tester->parts[channel].has_passed && !isolation->states[channel].is_blamed;
}

/* Flows should keep to channels that have passed, and stay off those that would hold them back. */
static void flag_channels(struct isolation *isolation, bool avoids_suspects)
{
	for_each_port(isolation->finder->fabric, channel) {
		const struct part_state *state = &isolation->states[channel];

		route_finder_set_flag(isolation->finder, channel, CHANNEL_PREFERRED,
				      isolation->tester->parts[channel].has_passed);
		route_finder_set_flag(isolation->finder, channel, CHANNEL_AVOIDED,
				      avoids_suspects ? state->is_suspect : state->is_blamed);
	}
}

static bool needs_a_flow(const struct isolation *isolation, uint32_t channel)
{
	return isolation->states[channel].is_unresolved &&
	       isolation->states[channel].tries < MOST_TRIES &&
	       !isolation->tester->parts[channel].was_bypassed &&
	       !(isolation->finder->channel_flags[channel] & CHANNEL_RESERVED);
}

/* The channels that were suspects in every slow flow in which this one was. */
static unsigned find_companions(const struct isolation *isolation, uint32_t channel,
				uint32_t *companions)
{
	uint32_t suspects[MAX_PARTS];
	unsigned count = 0;
	bool is_first = true;

	for (guint i = 0; i < isolation->tester->slow_flows->len; i++) {
		unsigned found = slow_flow_suspects(isolation->tester,
						    slow_flow_at(isolation->tester, i), suspects),
			 kept = 0;

		if (!parts_include(suspects, found, channel))
			continue;
		for (unsigned s = 0; s < found; s++)
			if (suspects[s] != channel && is_channel(isolation->tester, suspects[s]) &&
			    (is_first || parts_include(companions, count, suspects[s])))
				suspects[kept++] = suspects[s];
		memcpy(companions, suspects, kept * sizeof(*suspects));
		count = kept;
		is_first = false;
	}
	return count;
}

static bool plan_without_a_companion(struct isolation *isolation, uint32_t channel, GArray *round)
{
	uint32_t companions[MAX_PARTS];
	bool is_planned = false;

	for (unsigned left = find_companions(isolation, channel, companions);
	     left-- && !is_planned;) {
		uint8_t flags = isolation->finder->channel_flags[companions[left]];

		if (flags & CHANNEL_AVOIDED)
			continue;
		route_finder_set_flag(isolation->finder, companions[left], CHANNEL_AVOIDED, true);
		is_planned = plan_load(isolation->finder, channel, round);
		route_finder_set_flag(isolation->finder, companions[left], CHANNEL_AVOIDED, false);
	}
	return is_planned;
}

/* A flow that crosses one suspect clears or blames it. Else one with fewer suspects helps. */
static bool separate(struct isolation *isolation)
{
	g_autoptr(GArray) round = routes_new();

	route_finder_next_round(isolation->finder);
	for (int avoids_all = 1; avoids_all >= 0 && !round->len; avoids_all--) {
		flag_channels(isolation, avoids_all);
		for_each_port(isolation->finder->fabric, channel)
			if (needs_a_flow(isolation, channel))
				isolation->states[channel].tries +=
					avoids_all ? plan_load(isolation->finder, channel, round)
						   : plan_without_a_companion(isolation, channel,
									      round);
	}
	if (!round->len || !prober_may_retest(isolation->tester->prober))
		return false;
	link_tester_run(isolation->tester, round, ROUND_FOLLOW_UP, NULL);
	return true;
}

static bool loop_back(struct isolation *isolation)
{
	g_autoptr(GArray) endpoints = g_array_new(false, false, sizeof(uint32_t));

	for (guint i = 0; i < isolation->causes->len; i++) {
		const struct cause *cause = cause_at(isolation->causes, i);

		for (unsigned part = 0; cause->count > 1 && part < cause->count; part++) {
			if (is_channel(isolation->tester, cause->parts[part]))
				continue;

			uint32_t endpoint = endpoint_of_part(isolation->tester, cause->parts[part]);
			struct part_state *state =
				&isolation->states[host_part(isolation->tester, endpoint, false)];

			if (!state->was_looped)
				g_array_append_val(endpoints, endpoint);
			state->was_looped = true;
		}
	}
	if (!endpoints->len || !prober_may_retest(isolation->tester->prober))
		return false;
	link_tester_run_loopbacks(isolation->tester, endpoints);
	return true;
}

/* So that hosts that are slow only among themselves are not confirmed as slow hosts. */
static void avoid_leaf_of(struct isolation *isolation, uint32_t channel)
{
	const struct fabric *fabric = isolation->finder->fabric;
	uint32_t at_leaf = on_switch(fabric, channel) ? channel : peer_of(fabric, channel);

	for_each_port_of(fabric, port_at(fabric, at_leaf)->node, port)
		if (peer_of(fabric, port) != NONE && !link_joins_switches(fabric, port))
			route_finder_set_flag(isolation->finder,
					      at_leaf == channel ? peer_of(fabric, port) : port,
					      CHANNEL_AVOIDED, true);
}

static double score_at(const struct link_tester *tester, guint index)
{
	const struct miss *miss = &slow_flow_at(tester, index)->miss;

	return score_of(&miss->measurement, miss->mark);
}

static void run_alone(struct link_tester *tester, const GArray *round, const bool *watched)
{
	unsigned tries = 0;
	bool is_close;

	do {
		guint first = tester->slow_flows->len;

		link_tester_run(tester, round, ROUND_ALONE, watched);
		is_close = first < tester->slow_flows->len;
		for (guint i = first; i < tester->slow_flows->len; i++)
			is_close &= is_near_miss(tester->prober, score_at(tester, i));
	} while (is_close && ++tries < TRIES_FOR_A_NEAR_MISS &&
		 !tester->prober->probing->was_interrupted);
}

static bool confirm(struct isolation *isolation, const struct cause *cause)
{
	struct link_tester *tester = isolation->tester;
	g_autoptr(GArray) round = routes_new();
	g_autofree bool *watched = g_new0(bool, isolation->finder->fabric->ports->len);
	uint32_t channel = NONE;

	if (cause->is_confirmed ||
	    isolation->states[cause->parts[0]].confirmations == MOST_CONFIRMATIONS ||
	    !prober_may_retest(tester->prober))
		return false;
	route_finder_next_round(isolation->finder);
	flag_channels(isolation, true);
	for (unsigned i = 0; i < cause->count; i++)
		if (is_channel(tester, cause->parts[i])) {
			channel = cause->parts[i];
			watched[channel] = true;
			route_finder_set_flag(isolation->finder, channel, CHANNEL_AVOIDED, false);
		}
	if (channel != NONE && !link_joins_switches(isolation->finder->fabric, channel))
		avoid_leaf_of(isolation, channel);
	/* A fresh route is a second opinion. If that settles nothing, the first one runs again. */
	if (isolation->states[cause->parts[0]].confirmations++ || channel == NONE ||
	    !plan_load(isolation->finder, channel, round))
		g_array_append_vals(round, &slow_flow_at(tester, cause->record)->route, 1);
	run_alone(tester, round, watched);
	return true;
}

static bool confirm_one(struct isolation *isolation)
{
	for (guint i = 0; i < isolation->causes->len; i++)
		if (confirm(isolation, cause_at(isolation->causes, i)))
			return true;
	return false;
}

static void run_again_alone(struct link_tester *tester, guint record)
{
	g_autoptr(GArray) round = routes_new();

	g_array_append_vals(round, &slow_flow_at(tester, record)->route, 1);
	run_alone(tester, round, NULL);
}

static bool is_repeated_later(const struct link_tester *tester, guint index)
{
	const struct flow_route *route = &slow_flow_at(tester, index)->route;

	for (guint i = index; i < tester->slow_flows->len; i++)
		if (slow_flow_at(tester, i)->is_alone &&
		    slow_flow_at(tester, i)->route.from == route->from &&
		    slow_flow_at(tester, i)->route.to == route->to)
			return true;
	return false;
}

/* Flows of which every part has been fast with others. */
static void retest_unexplained(struct link_tester *tester)
{
	uint32_t suspects[MAX_PARTS];

	for (guint i = 0; i < tester->slow_flows->len; i++)
		if (!slow_flow_at(tester, i)->is_refuted &&
		    !slow_flow_suspects(tester, slow_flow_at(tester, i), suspects) &&
		    !is_repeated_later(tester, i) && prober_may_retest(tester->prober))
			run_again_alone(tester, i);
}

static int compare_scores(const void *a, const void *b, void *tester)
{
	return COMPARE(score_at(tester, *(const guint *)a), score_at(tester, *(const guint *)b));
}

/* If no flow at all passes, the hosts share a cause, and links are judged by the median flow. */
static void rule_out_common_cause(struct link_tester *tester)
{
	struct prober *prober = tester->prober;
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
	g_autoptr(GArray) everyone = g_array_new(false, false, sizeof(uint32_t));

	if (tester->fast_flows || tester->scale < 1 ||
	    tester->slow_flows->len < FEWEST_FOR_A_COMMON_CAUSE || !prober_may_retest(prober))
		return;
	for (guint i = 0; i < tester->slow_flows->len; i++)
		g_array_append_val(order, i);
	g_array_sort_with_data(order, compare_scores, tester);

	guint best = g_array_index(order, guint, order->len - 1);
	const struct measurement median =
		slow_flow_at(tester, g_array_index(order, guint, order->len / 2))->miss.measurement;

	run_again_alone(tester, best);
	if (tester->fast_flows)
		return;
	for_each_endpoint(prober->probing, endpoint)
		if (tester->parts[port_of_endpoint(tester->finder, endpoint)].flows ||
		    tester->parts[host_part(tester, endpoint, true)].best_gbps > 0)
			g_array_append_val(everyone, endpoint);
	report_all_slow(prober, everyone, &slow_flow_at(tester, best)->miss);
	link_tester_rescale(tester, median.figure / median.usable_gbps *
					    prober->rules->median_percent /
					    prober->rules->pass_percent);
}

/* Slow flows that have no part in common cannot have one cause among their parts. */
static bool share_a_part(const struct link_tester *tester)
{
	g_autoptr(GArray) causes = causes_of(tester);

	return causes->len < FEWEST_FOR_A_COMMON_CAUSE;
}

void isolate_causes(struct link_tester *tester, const bool *wanted)
{
	g_autofree struct part_state *states = g_new0(struct part_state, tester->part_count);
	struct isolation isolation = { tester, tester->finder, wanted, states, NULL };

	do {
		if (!tester->fast_flows && !share_a_part(tester))
			rule_out_common_cause(tester);
		update_states(&isolation);
	} while (separate(&isolation) || loop_back(&isolation) || confirm_one(&isolation));
	g_array_unref(isolation.causes);
	retest_unexplained(tester);
}
