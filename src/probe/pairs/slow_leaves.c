/* Without routes, a slow switch shows in that all the hosts of one leaf are slow. */
#include "probe/failures.h"
#include "probe/pairs/series.h"
#include "probe/slowness.h"

enum {
	/* So many of its hosts must be slow, and are tried alone. */
	LEAF_SAMPLES = 3
};

struct leaf_tally {
	GArray *members;
	bool has_fast_flow, has_fast_far_flow;
	unsigned slow_far_flows;
};

struct leaf_search {
	struct pass_marks *marks;
	struct prober *prober;
	const struct test_series *series;
	GHashTable *tallies; /* by leaf */
	bool *was_fast_far; /* by endpoint */
};

static void tally_free(void *tally)
{
	g_array_unref(((struct leaf_tally *)tally)->members);
	g_free(tally);
}

static struct leaf_tally *tally_of(const struct leaf_search *search, uint32_t endpoint)
{
	void *leaf = GUINT_TO_POINTER(leaf_of(search->prober, endpoint));

	if (!g_hash_table_contains(search->tallies, leaf))
		g_hash_table_insert(search->tallies, leaf,
				    g_memdup2(&(struct leaf_tally){ .members = members_new() },
					      sizeof(struct leaf_tally)));
	return g_hash_table_lookup(search->tallies, leaf);
}

static void add_measurement(struct leaf_search *search, const struct measurement *measurement)
{
	struct leaf_tally *ends[] = { tally_of(search, measurement->from),
				      tally_of(search, measurement->to) };
	bool is_fast = measurement->status == MEASUREMENT_OK, is_far = ends[0] != ends[1];

	search->was_fast_far[measurement->from] |= is_fast && is_far;
	search->was_fast_far[measurement->to] |= is_fast && is_far;
	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		ends[i]->has_fast_flow |= is_fast;
		ends[i]->has_fast_far_flow |= is_fast && is_far;
		ends[i]->slow_far_flows +=
			!is_fast && is_far &&
			!crosses_slow_part(search->prober, measurement->from, measurement->to);
	}
}

/* Returns an endpoint that was fast with another leaf, a different one for each `turn`; or NONE. */
static uint32_t far_partner(const struct leaf_search *search, guint turn)
{
	const GArray *members = search->series->members;

	for (guint i = 0; i < members->len; i++) {
		uint32_t partner = member_at(
			members, (i + turn * (members->len / LEAF_SAMPLES + 1)) % members->len);

		if (search->was_fast_far[partner] && is_testable(search->prober, partner))
			return partner;
	}
	return NONE;
}

/* Returns the last miss, which has no figure unless every sample was slow. */
static struct miss try_samples(struct leaf_search *search, const GArray *members)
{
	struct prober *prober = search->prober;
	struct miss miss = { 0 };

	for (guint turn = 0; turn < LEAF_SAMPLES; turn++) {
		uint32_t ends[] = { member_at(members, turn * members->len / LEAF_SAMPLES),
				    far_partner(search, turn) };
		uint32_t index =
			ends[1] != NONE && prober_may_retest(prober)
				? retest_until_clear(
					  search->marks, &search->series->traffic,
					  flow_between(prober, ends[turn % 2], ends[!(turn % 2)]))
				: NONE;

		if (index == NONE)
			return (struct miss){ 0 };
		miss.mark = mark_for(search->marks, measurement_at(prober->probing, index));
		if (!apply_mark(measurement_at(prober->probing, index), miss.mark))
			return (struct miss){ 0 };
		miss.measurement = *measurement_at(prober->probing, index);
	}
	return miss;
}

static void report_leaf(struct prober *prober, const struct leaf_tally *tally,
			const struct miss *miss)
{
	g_autofree char *what = g_strdup_printf(
		"these %u endpoints share a leaf, and are all slow with %s: %s",
		tally->members->len,
		tally->has_fast_flow ? "other leaves, though fast with each other"
				     : "every partner",
		figure_with_unit(miss->measurement.test, miss->measurement.figure).text);
	struct finding *finding = add_miss(prober, CHECK_SLOW_GROUP, miss, what);

	for (guint i = 0; i < tally->members->len; i++) {
		struct endpoint_state *state =
			endpoint_state_at(prober, member_at(tally->members, i));

		finding_add_endpoint(finding, prober, member_at(tally->members, i));
		*(tally->has_fast_flow ? &state->has_slow_uplinks : &state->has_slow_leaf) = true;
	}
	finding_set_action(
		finding, "leave their cables alone, and have %s checked; a probe as root names it",
		tally->has_fast_flow ? "their leaf switch and its uplinks" : "their leaf switch");
}

static void judge_leaf(struct leaf_search *search, const struct leaf_tally *tally)
{
	if (tally->members->len < LEAF_SAMPLES || tally->has_fast_far_flow ||
	    tally->slow_far_flows < LEAF_SAMPLES)
		return;

	struct miss miss = try_samples(search, tally->members);

	if (has_figure(&miss.measurement))
		report_leaf(search->prober, tally, &miss);
}

void judge_leaves(struct pass_marks *marks, const struct test_series *series)
{
	struct prober *prober = marks->prober;
	g_autoptr(GHashTable) tallies = g_hash_table_new_full(NULL, NULL, NULL, tally_free);
	g_autofree bool *was_fast_far = g_new0(bool, prober->endpoint_states->len + 1);
	struct leaf_search search = { marks, prober, series, tallies, was_fast_far };

	for (guint i = 0; i < series->members->len; i++)
		g_array_append_val(tally_of(&search, member_at(series->members, i))->members,
				   g_array_index(series->members, uint32_t, i));
	for (uint32_t index = series->first; index < series->end; index++)
		if (has_figure(measurement_at(prober->probing, index)) &&
		    !measurement_at(prober->probing, index)->is_shared)
			add_measurement(&search, measurement_at(prober->probing, index));
	for (guint i = 0; i < series->members->len; i++) {
		uint32_t member = member_at(series->members, i);

		if (leaf_of(prober, member) != NONE &&
		    member_at(tally_of(&search, member)->members, 0) == member)
			judge_leaf(&search, tally_of(&search, member));
	}
}
