#include "probe/links/isolate.h"

#include "probe/links/switches.h"

#include <string.h>

enum {
	MOST_TRIES = 8, /* to separate one channel */
	MOST_CONFIRMATIONS = 2,
	/* After so many causes have held alone, the rest are confirmed side by side. */
	MOST_CONFIRMED_ALONE = 16,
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
	GArray *switches; /* NULL until the cables have been told apart as far as they can be */
};

static void update_states(struct isolation *isolation)
{
	struct link_tester *tester = isolation->tester;
	uint32_t suspects[MAX_PARTS];

	if (isolation->switches) {
		g_array_unref(isolation->switches);
		isolation->switches = find_slow_switches(tester);
	}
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
	for (guint i = 0; isolation->switches && i < isolation->switches->len; i++) {
		const GArray *channels = slow_switch_at(isolation->switches, i)->channels;

		for (guint c = 0; c < channels->len; c++)
			isolation->states[member_at(channels, c)].is_blamed = true;
	}
	for_each_port(isolation->finder->fabric, channel) {
		struct part_state *state = &isolation->states[channel];

		state->is_unresolved |= isolation->wanted[channel] &&
					isolation->finder->is_routed[channel] &&
					(!tester->parts[channel].has_passed || state->is_suspect) &&
					!state->is_blamed;
	}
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

/* Where all around are suspects, flows with others than so far show that it is not just a few. */
static bool plan_in_new_company(struct isolation *isolation, uint32_t channel, GArray *round)
{
	struct route_finder *finder = isolation->finder;
	g_autoptr(GArray) avoided = members_new();
	uint32_t suspects[MAX_PARTS];

	for (guint i = 0; i < isolation->tester->slow_flows->len; i++) {
		unsigned found = slow_flow_suspects(isolation->tester,
						    slow_flow_at(isolation->tester, i), suspects);

		for (unsigned s = parts_include(suspects, found, channel) ? found : 0; s--;)
			if (suspects[s] != channel && is_channel(isolation->tester, suspects[s]) &&
			    !(finder->channel_flags[suspects[s]] & CHANNEL_AVOIDED)) {
				route_finder_set_flag(finder, suspects[s], CHANNEL_AVOIDED, true);
				g_array_append_val(avoided, suspects[s]);
			}
	}

	bool is_planned = avoided->len && plan_load(finder, channel, round);

	for (guint i = 0; i < avoided->len; i++)
		route_finder_set_flag(finder, member_at(avoided, i), CHANNEL_AVOIDED, false);
	return is_planned;
}

static bool plan_clear_of_suspects(struct isolation *isolation, uint32_t channel, GArray *round)
{
	return plan_load(isolation->finder, channel, round);
}

/* A flow that crosses one suspect clears or blames it. Else one with fewer suspects helps. */
static bool separate(struct isolation *isolation)
{
	bool (*const planners[])(struct isolation *, uint32_t,
				 GArray *) = { plan_clear_of_suspects, plan_without_a_companion,
					       plan_in_new_company };
	g_autoptr(GArray) round = routes_new();

	/* The other half of the retests is kept for confirming. */
	if (2 * isolation->tester->prober->retests > isolation->tester->prober->rules->retests)
		return false;
	route_finder_next_round(isolation->finder);
	for (size_t i = 0; i < G_N_ELEMENTS(planners) && !round->len; i++) {
		flag_channels(isolation, planners[i] == plan_clear_of_suspects);
		for_each_port(isolation->finder->fabric, channel)
			if (needs_a_flow(isolation, channel))
				isolation->states[channel].tries +=
					planners[i](isolation, channel, round);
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

static bool needs_confirming(const struct isolation *isolation, const struct cause *cause)
{
	return !cause->is_confirmed &&
	       isolation->states[cause->parts[0]].confirmations < MOST_CONFIRMATIONS;
}

/* Plans a fresh route across the cause, which is a second opinion. Returns false if there is none.
 */
static bool plan_confirmation(struct isolation *isolation, const struct cause *cause, bool *watched,
			      GArray *round)
{
	uint32_t channel = NONE;

	flag_channels(isolation, true);
	for (unsigned i = 0; i < cause->count; i++)
		if (is_channel(isolation->tester, cause->parts[i])) {
			channel = cause->parts[i];
			watched[channel] = true;
			route_finder_set_flag(isolation->finder, channel, CHANNEL_AVOIDED, false);
		}
	if (channel == NONE || isolation->finder->channel_flags[channel] & CHANNEL_RESERVED)
		return false;
	if (!link_joins_switches(isolation->finder->fabric, channel))
		avoid_leaf_of(isolation, channel);
	return plan_load(isolation->finder, channel, round);
}

/* If a fresh route settles nothing, the first one runs again. */
static bool confirm(struct isolation *isolation, const struct cause *cause)
{
	struct link_tester *tester = isolation->tester;
	g_autoptr(GArray) round = routes_new();
	g_autofree bool *watched = g_new0(bool, isolation->finder->fabric->ports->len);

	if (!needs_confirming(isolation, cause) || !prober_may_retest(tester->prober))
		return false;
	route_finder_next_round(isolation->finder);

	bool is_fresh = plan_confirmation(isolation, cause, watched, round);

	if (isolation->states[cause->parts[0]].confirmations++ || !is_fresh)
		link_tester_run_again(tester, cause->record, watched);
	else
		link_tester_run(tester, round, ROUND_ALONE, watched);
	return true;
}

/* Returns false if no cause has a fresh route. */
static bool confirm_side_by_side(struct isolation *isolation)
{
	g_autoptr(GArray) round = routes_new();
	g_autofree bool *watched = g_new0(bool, isolation->finder->fabric->ports->len);

	route_finder_next_round(isolation->finder);
	for (guint i = 0; i < isolation->causes->len; i++) {
		const struct cause *cause = cause_at(isolation->causes, i);
		uint8_t *confirmations = &isolation->states[cause->parts[0]].confirmations;

		if (!cause->is_confirmed && !*confirmations)
			*confirmations += plan_confirmation(isolation, cause, watched, round);
	}
	if (!round->len || !prober_may_retest(isolation->tester->prober))
		return false;
	link_tester_run(isolation->tester, round, ROUND_ALONE, watched);
	return true;
}

static bool confirm_switch(struct isolation *isolation, const struct slow_switch *slow)
{
	uint32_t port = port_index(isolation->finder->fabric, member_at(slow->nodes, 0), 0);

	if (slow->is_confirmed || isolation->states[port].confirmations == MOST_CONFIRMATIONS ||
	    !prober_may_retest(isolation->tester->prober))
		return false;
	isolation->states[port].confirmations++;
	link_tester_run_again(isolation->tester, slow->record, NULL);
	return true;
}

static bool confirm_some(struct isolation *isolation)
{
	unsigned confirmed = 0;

	for (guint i = 0; i < isolation->switches->len; i++)
		if (confirm_switch(isolation, slow_switch_at(isolation->switches, i)))
			return true;
	for (guint i = 0; i < isolation->causes->len; i++)
		confirmed += cause_at(isolation->causes, i)->is_confirmed;
	if (confirmed >= MOST_CONFIRMED_ALONE && confirm_side_by_side(isolation))
		return true;
	for (guint i = 0; i < isolation->causes->len; i++)
		if (confirm(isolation, cause_at(isolation->causes, i)))
			return true;
	return false;
}

/* Returns false if it has begun to already. */
static bool look_for_switches(struct isolation *isolation)
{
	if (isolation->switches)
		return false;
	isolation->switches = find_slow_switches(isolation->tester);
	return true;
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

/* Flows of which every part has been fast with others. A retest may clear the parts of more. */
static void retest_unexplained(struct link_tester *tester)
{
	g_autoptr(GHashTable) retested = g_hash_table_new(NULL, NULL);
	uint32_t suspects[MAX_PARTS];

	for (guint before = NONE; before != g_hash_table_size(retested);) {
		before = g_hash_table_size(retested);
		for (guint i = 0; i < tester->slow_flows->len; i++)
			if (!slow_flow_at(tester, i)->is_refuted &&
			    !slow_flow_suspects(tester, slow_flow_at(tester, i), suspects) &&
			    !is_repeated_later(tester, i) &&
			    g_hash_table_add(retested, GUINT_TO_POINTER(i)) &&
			    prober_may_retest(tester->prober))
				link_tester_run_again(tester, i, NULL);
	}
}

void isolate_causes(struct link_tester *tester, const bool *wanted)
{
	g_autofree struct part_state *states = g_new0(struct part_state, tester->part_count);
	struct isolation isolation = { tester, tester->finder, wanted, states, NULL, NULL };

	do
		update_states(&isolation);
	while (loop_back(&isolation) || separate(&isolation) || look_for_switches(&isolation) ||
	       confirm_some(&isolation));
	g_array_unref(isolation.causes);
	g_array_unref(isolation.switches);
	retest_unexplained(tester);
}
