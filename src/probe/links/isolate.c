#include "probe/links/isolate.h"

#include <string.h>

enum {
	MOST_TRIES = 8, /* to separate one channel */
	MOST_CONFIRMATIONS = 2,
	FEWEST_FOR_A_COMMON_CAUSE = 3,
};

/* By part. */
struct file {
	uint8_t tries, confirmations;
	bool is_suspect, is_convicted, is_open, was_looped;
};

struct hunt {
	struct ledger *ledger;
	struct atlas *atlas;
	const bool *wanted;
	struct file *files;
	GArray *causes;
};

static void review(struct hunt *hunt)
{
	struct ledger *ledger = hunt->ledger;
	uint32_t suspects[MAX_PARTS];

	g_clear_pointer(&hunt->causes, g_array_unref);
	hunt->causes = causes_of(ledger);
	for (struct file *file = hunt->files; file < hunt->files + ledger->part_count; file++)
		file->is_suspect = file->is_convicted = file->is_open = false;
	for (guint i = 0; i < ledger->sightings->len; i++)
		for (unsigned left = sighting_suspects(ledger, sighting_at(ledger, i), suspects);
		     left--;)
			hunt->files[suspects[left]].is_suspect = true;
	for (guint i = 0; i < hunt->causes->len; i++) {
		const struct cause *cause = cause_at(hunt->causes, i);
		bool is_single = cause_is_single(ledger, cause);

		for (unsigned part = 0; part < cause->count; part++)
			*(is_single ? &hunt->files[cause->parts[part]].is_convicted
				    : &hunt->files[cause->parts[part]].is_open) = true;
	}
	for_each_port(hunt->atlas->fabric, channel)
		hunt->files[channel].is_open |=
			hunt->wanted[channel] && hunt->atlas->is_routed[channel] &&
			!ledger->parts[channel].has_passed && !hunt->files[channel].is_convicted;
}

/* Flows should keep to channels that have passed, and stay off those that would hold them back. */
static void mark_ways(struct hunt *hunt, bool avoids_suspects)
{
	for_each_port(hunt->atlas->fabric, channel) {
		const struct file *file = &hunt->files[channel];

		atlas_mark(hunt->atlas, channel, WAY_PREFERRED,
			   hunt->ledger->parts[channel].has_passed);
		atlas_mark(hunt->atlas, channel, WAY_AVOIDED,
			   avoids_suspects ? file->is_suspect : file->is_convicted);
	}
}

static bool needs_a_flow(const struct hunt *hunt, uint32_t channel)
{
	return hunt->files[channel].is_open && hunt->files[channel].tries < MOST_TRIES &&
	       !hunt->ledger->parts[channel].was_bypassed &&
	       !(hunt->atlas->ways[channel] & WAY_TAKEN);
}

/* The channels that were suspects in every slow flow in which this one was. */
static unsigned find_companions(const struct hunt *hunt, uint32_t channel, uint32_t *companions)
{
	uint32_t suspects[MAX_PARTS];
	unsigned count = 0;
	bool is_first = true;

	for (guint i = 0; i < hunt->ledger->sightings->len; i++) {
		unsigned found = sighting_suspects(hunt->ledger, sighting_at(hunt->ledger, i),
						   suspects),
			 kept = 0;

		if (!parts_include(suspects, found, channel))
			continue;
		for (unsigned s = 0; s < found; s++)
			if (suspects[s] != channel && is_channel(hunt->ledger, suspects[s]) &&
			    (is_first || parts_include(companions, count, suspects[s])))
				suspects[kept++] = suspects[s];
		memcpy(companions, suspects, kept * sizeof(*suspects));
		count = kept;
		is_first = false;
	}
	return count;
}

static bool plan_without_a_companion(struct hunt *hunt, uint32_t channel, GArray *round)
{
	uint32_t companions[MAX_PARTS];
	bool is_planned = false;

	for (unsigned left = find_companions(hunt, channel, companions); left-- && !is_planned;) {
		uint8_t marks = hunt->atlas->ways[companions[left]];

		if (marks & WAY_AVOIDED)
			continue;
		atlas_mark(hunt->atlas, companions[left], WAY_AVOIDED, true);
		is_planned = plan_load(hunt->atlas, channel, round);
		atlas_mark(hunt->atlas, companions[left], WAY_AVOIDED, false);
	}
	return is_planned;
}

/* A flow that crosses one suspect clears or convicts it. Failing that, one fewer is progress. */
static bool separate(struct hunt *hunt)
{
	g_autoptr(GArray) round = routes_new();

	atlas_next_round(hunt->atlas);
	for (int avoids_all = 1; avoids_all >= 0 && !round->len; avoids_all--) {
		mark_ways(hunt, avoids_all);
		for_each_port(hunt->atlas->fabric, channel)
			if (needs_a_flow(hunt, channel))
				hunt->files[channel].tries +=
					avoids_all ? plan_load(hunt->atlas, channel, round)
						   : plan_without_a_companion(hunt, channel, round);
	}
	if (!round->len || !prober_may_retest(hunt->ledger->prober))
		return false;
	ledger_run(hunt->ledger, round, ROUND_FOLLOW_UP, NULL);
	return true;
}

static bool loop_back(struct hunt *hunt)
{
	g_autoptr(GArray) endpoints = g_array_new(false, false, sizeof(uint32_t));

	for (guint i = 0; i < hunt->causes->len; i++) {
		const struct cause *cause = cause_at(hunt->causes, i);

		for (unsigned part = 0; cause->count > 1 && part < cause->count; part++) {
			if (is_channel(hunt->ledger, cause->parts[part]))
				continue;

			uint32_t endpoint = endpoint_of_part(hunt->ledger, cause->parts[part]);
			struct file *file = &hunt->files[host_part(hunt->ledger, endpoint, false)];

			if (!file->was_looped)
				g_array_append_val(endpoints, endpoint);
			file->was_looped = true;
		}
	}
	if (!endpoints->len || !prober_may_retest(hunt->ledger->prober))
		return false;
	ledger_run_loopbacks(hunt->ledger, endpoints);
	return true;
}

/* So that hosts that are slow only among themselves are not confirmed as slow hosts. */
static void avoid_leaf_of(struct hunt *hunt, uint32_t channel)
{
	const struct fabric *fabric = hunt->atlas->fabric;
	uint32_t at_leaf = on_switch(fabric, channel) ? channel : peer_of(fabric, channel);

	for_each_port_of(fabric, port_at(fabric, at_leaf)->node, port)
		if (peer_of(fabric, port) != NONE && !link_joins_switches(fabric, port))
			atlas_mark(hunt->atlas, at_leaf == channel ? peer_of(fabric, port) : port,
				   WAY_AVOIDED, true);
}

static double score_at(const struct ledger *ledger, guint index)
{
	const struct miss *miss = &sighting_at(ledger, index)->miss;

	return score_of(&miss->measurement, miss->mark);
}

static void run_alone(struct ledger *ledger, const GArray *round, const bool *watched)
{
	unsigned tries = 0;
	bool is_close;

	do {
		guint first = ledger->sightings->len;

		ledger_run(ledger, round, ROUND_ALONE, watched);
		is_close = first < ledger->sightings->len;
		for (guint i = first; i < ledger->sightings->len; i++)
			is_close &= is_near_miss(ledger->prober, score_at(ledger, i));
	} while (is_close && ++tries < TRIES_FOR_A_NEAR_MISS &&
		 !ledger->prober->probing->was_interrupted);
}

static bool confirm(struct hunt *hunt, const struct cause *cause)
{
	struct ledger *ledger = hunt->ledger;
	g_autoptr(GArray) round = routes_new();
	g_autofree bool *watched = g_new0(bool, hunt->atlas->fabric->ports->len);
	uint32_t channel = NONE;

	if (cause->is_confirmed ||
	    hunt->files[cause->parts[0]].confirmations == MOST_CONFIRMATIONS ||
	    !prober_may_retest(ledger->prober))
		return false;
	atlas_next_round(hunt->atlas);
	mark_ways(hunt, true);
	for (unsigned i = 0; i < cause->count; i++)
		if (is_channel(ledger, cause->parts[i])) {
			channel = cause->parts[i];
			watched[channel] = true;
			atlas_mark(hunt->atlas, channel, WAY_AVOIDED, false);
		}
	if (channel != NONE && !link_joins_switches(hunt->atlas->fabric, channel))
		avoid_leaf_of(hunt, channel);
	/* A fresh route is a second opinion. If that settles nothing, the first one runs again. */
	if (hunt->files[cause->parts[0]].confirmations++ || channel == NONE ||
	    !plan_load(hunt->atlas, channel, round))
		g_array_append_vals(round, &sighting_at(ledger, cause->sighting)->route, 1);
	run_alone(ledger, round, watched);
	return true;
}

static bool confirm_one(struct hunt *hunt)
{
	for (guint i = 0; i < hunt->causes->len; i++)
		if (confirm(hunt, cause_at(hunt->causes, i)))
			return true;
	return false;
}

static void run_again_alone(struct ledger *ledger, guint sighting)
{
	g_autoptr(GArray) round = routes_new();

	g_array_append_vals(round, &sighting_at(ledger, sighting)->route, 1);
	run_alone(ledger, round, NULL);
}

static bool is_repeated_later(const struct ledger *ledger, guint index)
{
	const struct flow_route *route = &sighting_at(ledger, index)->route;

	for (guint i = index; i < ledger->sightings->len; i++)
		if (sighting_at(ledger, i)->is_alone &&
		    sighting_at(ledger, i)->route.from == route->from &&
		    sighting_at(ledger, i)->route.to == route->to)
			return true;
	return false;
}

/* Flows of which every part has been fast with others. */
static void retest_unexplained(struct ledger *ledger)
{
	uint32_t suspects[MAX_PARTS];

	for (guint i = 0; i < ledger->sightings->len; i++)
		if (!sighting_at(ledger, i)->is_void &&
		    !sighting_suspects(ledger, sighting_at(ledger, i), suspects) &&
		    !is_repeated_later(ledger, i) && prober_may_retest(ledger->prober))
			run_again_alone(ledger, i);
}

static int compare_scores(const void *a, const void *b, void *ledger)
{
	return COMPARE(score_at(ledger, *(const guint *)a), score_at(ledger, *(const guint *)b));
}

/* If no flow at all passes, the hosts share a cause, and links are judged by the median flow. */
static void rule_out_common_cause(struct ledger *ledger)
{
	struct prober *prober = ledger->prober;
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
	g_autoptr(GArray) everyone = g_array_new(false, false, sizeof(uint32_t));

	if (ledger->fast_flows || ledger->scale < 1 ||
	    ledger->sightings->len < FEWEST_FOR_A_COMMON_CAUSE || !prober_may_retest(prober))
		return;
	for (guint i = 0; i < ledger->sightings->len; i++)
		g_array_append_val(order, i);
	g_array_sort_with_data(order, compare_scores, ledger);

	guint best = g_array_index(order, guint, order->len - 1);
	const struct measurement median =
		sighting_at(ledger, g_array_index(order, guint, order->len / 2))->miss.measurement;

	run_again_alone(ledger, best);
	if (ledger->fast_flows)
		return;
	for_each_endpoint(prober->probing, endpoint)
		if (ledger->parts[port_of_endpoint(ledger->atlas, endpoint)].flows ||
		    ledger->parts[host_part(ledger, endpoint, true)].best_gbps > 0)
			g_array_append_val(everyone, endpoint);
	report_all_slow(prober, everyone, &sighting_at(ledger, best)->miss);
	ledger_rescale(ledger, median.figure / median.usable_gbps * prober->rules->median_percent /
				       prober->rules->pass_percent);
}

/* Slow flows that have no part in common cannot have one cause among their parts. */
static bool share_a_part(const struct ledger *ledger)
{
	g_autoptr(GArray) causes = causes_of(ledger);

	return causes->len < FEWEST_FOR_A_COMMON_CAUSE;
}

void isolate_causes(struct ledger *ledger, const bool *wanted)
{
	g_autofree struct file *files = g_new0(struct file, ledger->part_count);
	struct hunt hunt = { ledger, ledger->atlas, wanted, files, NULL };

	do {
		if (!ledger->fast_flows && !share_a_part(ledger))
			rule_out_common_cause(ledger);
		review(&hunt);
	} while (separate(&hunt) || loop_back(&hunt) || confirm_one(&hunt));
	g_array_unref(hunt.causes);
	retest_unexplained(ledger);
}
