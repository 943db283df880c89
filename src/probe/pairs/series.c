#include "probe/pairs/series.h"

#include "probe/failures.h"
#include "probe/pairs/leaves.h"
#include "probe/pairs/partners.h"
#include "probe/repeats.h"

enum {
	/* The share of slow flows is judged by so many, or by one full round. */
	FLOWS_TO_JUDGE_BY = 16,
	/* So few slow flows are cheaper to retest alone than to thin further. */
	FEWEST_TO_RUN_AGAIN = 3,
	MOST_PASSES = 8,
	/* How far down the list a round looks for flows that fit, for each endpoint. */
	LOOK_AHEAD = 4,
};

/* Up to about this, fuller rounds still give more unshared figures than thinner ones. */
#define MOST_SLOW_SHARE 0.6

/* The tests that have yet to run. */
struct pair_queue {
	GArray *pairs;
	guint head;
};

struct series_run {
	struct prober *prober;
	const struct test_series *series;
	struct packer packer;
	guint *widest;
	GHashTable *levels; /* by usable rate: the measurement, plus 1, of a slow sample that was no
			       faster alone */
	GHashTable *slow; /* by pair: the measurement that stands for it so far, plus 1 */
	GArray *next_pass; /* of struct pair */
	guint seen, seen_slow; /* flows since the last sample */
	unsigned improved; /* flows that were faster than before, in this pass */
};

/* One way at a time, so that a slow direction shows. */
static bool runs_each_way(const struct traffic *traffic)
{
	return !is_latency_test(traffic->test) && !traffic->both_ways;
}

/* Takes the first tests that fit one round. Those that are passed over keep their order. */
static GArray *take_round(struct packer *packer, const struct test_series *series,
			  struct pair_queue *queue, guint most)
{
	GArray *flows = flows_new();
	struct pair *pairs = (struct pair *)queue->pairs->data;
	g_autoptr(GArray) left = g_array_new(false, false, sizeof(struct pair));
	guint next = queue->head;

	packer_next_round(packer);
	for (; next < queue->pairs->len && flows->len < MIN(most, series->members->len / 2) &&
	       left->len < LOOK_AHEAD * series->members->len;
	     next++)
		if (!packer_add(packer, pairs[next].a, pairs[next].b, series->traffic.both_ways,
				flows))
			g_array_append_val(left, pairs[next]);
	queue->head = next - left->len;
	for (guint i = 0; i < left->len; i++)
		pairs[queue->head + i] = g_array_index(left, struct pair, i);
	return flows;
}

unsigned series_rounds(const struct prober *prober, const struct test_series *series)
{
	g_autoptr(GArray) pairs =
		list_pairs(prober, series->members, runs_each_way(&series->traffic));
	struct pair_queue queue = { pairs, 0 };
	struct packer packer = packer_new(prober);
	unsigned rounds = 0;

	for (; queue.head < pairs->len; rounds++)
		g_array_unref(take_round(&packer, series, &queue, G_MAXUINT));
	packer_clear(&packer);
	return rounds;
}

static void *rate_key(const struct measurement *measurement)
{
	return GUINT_TO_POINTER((guint)measurement->usable_gbps);
}

static struct measurement *noted_in(const struct series_run *run, GHashTable *table, void *key)
{
	guint index = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));

	return index ? measurement_at(run->prober->probing, index - 1) : NULL;
}

/* Returns the figure from which a flow has hardly shared a link; infinity if that is unknown. */
static double unshared_gbps(const struct series_run *run, const struct measurement *measurement)
{
	const struct probe_rules *rules = run->prober->rules;
	const struct measurement *level = noted_in(run, run->levels, rate_key(measurement));

	return fmin(measurement->usable_gbps * rules->pass_percent / 100 ?: INFINITY,
		    level ? level->figure * rules->median_percent / 100 : INFINITY);
}

static double score_flow(const struct series_run *run, const struct flow *flow)
{
	const struct measurement *ways = measurement_of_flow(run->prober, flow);

	return fminf(ways[0].figure, ways[ways->both_ways].figure) / unshared_gbps(run, ways);
}

/* A small message has no rate to reach, so its rounds are not repeated for missing one. */
static void score_round(void *context, const GArray *flows, double *scores)
{
	const struct series_run *run = context;

	for (guint i = 0; i < flows->len; i++)
		if (flow_succeeded(run->prober, flow_at(flows, i)))
			scores[i] = run->series->traffic.bytes < run->prober->rules->pass_from_bytes ? 1 : score_flow(run, flow_at(flows, i)) ?: 1;
}

static bool may_have_collided(const struct series_run *run, const GArray *flows,
			      const struct flow *flow)
{
	struct flow_route route;

	return flows->len > 1 && !is_latency_test(run->series->traffic.test) &&
	       flow_succeeded(run->prober, flow) &&
	       score_flow(run, flow) <
		       1 - noise_margin(&run->prober->noise,
					measurement_of_flow(run->prober, flow)->tries) &&
	       !route_between(run->prober, flow->from, flow->to, &route);
}

static int compare_flows(const void *a, const void *b, void *prober)
{
	return COMPARE(measurement_of_flow(prober, *(struct flow *const *)a)->figure,
		       measurement_of_flow(prober, *(struct flow *const *)b)->figure);
}

static bool is_faster(const struct prober *prober, const struct measurement *later,
		      const struct measurement *earlier)
{
	bool is_faster = false;

	for (int back = 0; back <= later->both_ways; back++)
		is_faster |= is_clearly_above(prober, later[back].figure, earlier[back].figure);
	return is_faster;
}

/*
 * Runs the median of a round's many slow flows alone. If it is faster so, later rounds are thinner.
 * If not, and nearly all were slow, it shows what such hosts reach.
 */
static void take_sample(struct series_run *run, const GArray *flows)
{
	struct prober *prober = run->prober;
	g_autoptr(GPtrArray) slow = g_ptr_array_new();

	for (guint i = 0; i < flows->len; i++)
		if (may_have_collided(run, flows, flow_at(flows, i)))
			g_ptr_array_add(slow, flow_at(flows, i));
	run->seen += flows->len;
	run->seen_slow += slow->len;
	if (!slow->len || run->seen < MIN(FLOWS_TO_JUDGE_BY, run->series->members->len / 2))
		return;

	bool most_are_slow = run->seen_slow > MOST_SLOW_SHARE * run->seen;

	run->seen = run->seen_slow = 0;
	if (!most_are_slow)
		return;
	g_ptr_array_sort_with_data(slow, compare_flows, prober);

	const struct flow *sample = slow->pdata[slow->len / 2];
	uint32_t alone = retest_alone(prober, &run->series->traffic,
				      flow_between(prober, sample->from, sample->to));

	if (alone == NONE)
		return;

	const struct measurement *measurement = measurement_at(prober->probing, alone);
	const struct measurement *level = noted_in(run, run->levels, rate_key(measurement));
	bool has_collided = is_faster(prober, measurement, measurement_of_flow(prober, sample));

	if (has_collided)
		*run->widest = MAX(MIN(*run->widest, run->series->members->len / 2) / 2, 1);
	if (level ? measurement->figure > level->figure : has_collided || slow->len == flows->len)
		g_hash_table_insert(run->levels, rate_key(measurement),
				    GUINT_TO_POINTER(alone + 1));
}

/* Of two runs of a pair, a clearly faster second shows that the first shared a link. */
static void take_result(struct series_run *run, const GArray *flows, const struct flow *flow)
{
	void *key = GSIZE_TO_POINTER((gsize)flow->from << 32 | flow->to);
	struct measurement *earlier = noted_in(run, run->slow, key);
	struct measurement *later = measurement_of_flow(run->prober, flow);
	bool is_better =
		!earlier || is_faster(run->prober, later, earlier) || score_flow(run, flow) >= 1;

	run->improved += earlier && is_better;
	for (int back = 0; earlier && back <= later->both_ways; back++)
		if (is_better)
			set_shared(&earlier[back]);
		else
			later[back].is_retest = true;
	if (!may_have_collided(run, flows, flow))
		return;
	if (is_better)
		g_hash_table_insert(run->slow, key, GUINT_TO_POINTER(flow->measurement + 1));
	g_array_append_vals(run->next_pass, &(struct pair){ flow->from, flow->to }, 1);
}

/* `most` flows to a round, or fewer if a sample says so. */
static void run_pass(struct series_run *run, GArray *pairs, guint most, bool takes_samples)
{
	const struct traffic *traffic = &run->series->traffic;
	struct pair_queue queue = { pairs, 0 };

	while (queue.head < pairs->len && !run->prober->probing->was_interrupted) {
		g_autoptr(GArray) flows = take_round(
			&run->packer, run->series, &queue,
			MIN(most, is_latency_test(traffic->test) ? G_MAXUINT : *run->widest));

		round_run_until_clear(run->prober, traffic, flows, false, score_round, run);
		if (takes_samples)
			take_sample(run, flows);
		for (guint i = 0; i < flows->len; i++)
			if (flow_succeeded(run->prober, flow_at(flows, i)))
				take_result(run, flows, flow_at(flows, i));
		diagnose_failures(run->prober, traffic, flows);
	}
}

void run_series(struct prober *prober, struct test_series *series, guint *widest)
{
	g_autoptr(GArray) pairs =
		list_pairs(prober, series->members, runs_each_way(&series->traffic));
	g_autoptr(GHashTable) levels = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) slow = g_hash_table_new(NULL, NULL);
	struct series_run run = { prober, series, packer_new(prober), widest,
				  levels, slow,	  .improved = 1 };

	series->first = prober->probing->measurements->len;
	/* Each pass halves the company of the flows that are still slow, and so parts colliding
	 * ones. */
	for (unsigned pass = 0;
	     pass < MOST_PASSES && run.improved && (!pass || pairs->len >= FEWEST_TO_RUN_AGAIN);
	     pass++) {
		run.next_pass = g_array_new(false, false, sizeof(struct pair));
		run.improved = !pass;
		run_pass(&run, pairs, pass ? (pairs->len + 1) / 2 : G_MAXUINT, !pass);
		g_array_unref(pairs);
		pairs = run.next_pass;
		spread_over_leaves(prober, pairs, pass + 1);
	}
	series->end = prober->probing->measurements->len;
	forget_leaves_with_collisions(prober, series->first, series->end);
	packer_clear(&run.packer);
}
