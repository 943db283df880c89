/* From slow pairs to who is to blame, without knowing the routes. */
#include "probe/failures.h"
#include "probe/pairs/series.h"
#include "probe/slowness.h"

enum flow_side {
	SENDER,
	RECEIVER,
	SIDES
};

enum {
	WITNESSES = 2,
	/*
	 * Until every suspect has had its turn, so that one bad path does not use up all retests.
	 */
	FIRST_RETESTS_OF_A_SIDE = 2,
};

/* Of one side of one endpoint, in one series. */
struct tally {
	unsigned fast, slow, retests;
};

struct suspect {
	uint32_t measurement;
	float guilt, score;
	bool was_tried;
};

struct trial {
	struct prober *prober;
	struct distances *distances;
	struct host_misses *hosts; /* by endpoint */
	GArray *pairs,
		*unclear_pairs; /* of struct miss, with and without a third to compare with */
	GHashTable *slow_rails;
	unsigned collisions, untried, untried_without_alibi;
	/* Of the series at hand: */
	const struct test_series *series;
	struct marks marks;
	struct tally (*tallies)[SIDES];
};

static struct measurement *taken(const struct trial *trial, uint32_t index)
{
	return measurement_at(trial->prober->probing, index);
}

static uint32_t end_at(const struct measurement *measurement, enum flow_side side)
{
	return side == SENDER ? measurement->from : measurement->to;
}

/* Latency is a round trip, so it has no sides. */
static struct tally *tally_of(const struct trial *trial, uint32_t endpoint, enum flow_side side)
{
	return &trial->tallies[endpoint]
			      [is_latency_test(trial->series->traffic.test) ? SENDER : side];
}

static struct miss miss_of(const struct trial *trial, uint32_t index)
{
	return (struct miss){ *taken(trial, index), mark_for(&trial->marks, taken(trial, index)) };
}

static double score_at(const struct trial *trial, uint32_t index)
{
	return score_of(taken(trial, index), mark_for(&trial->marks, taken(trial, index)));
}

static void count(struct trial *trial, uint32_t index)
{
	struct measurement *measurement = taken(trial, index);
	bool is_slow = score_at(trial, index) < 1;

	if (is_slow)
		measurement->status = MEASUREMENT_SLOW;
	for (enum flow_side side = 0; side < SIDES; side++) {
		struct tally *tally = tally_of(trial, end_at(measurement, side), side);

		tally->slow += is_slow;
		tally->fast += !is_slow;
	}
}

/* NONE if that is not allowed, or fails. */
static uint32_t retest(struct trial *trial, uint32_t from, uint32_t to)
{
	struct prober *prober = trial->prober;

	if (!is_in_play(prober, from) || !is_in_play(prober, to) || !prober_may_retest(prober))
		return NONE;

	uint32_t index = retest_alone(
		prober, &trial->series->traffic,
		(struct flow){ .from = from,
			       .to = to,
			       .hops = hops_between(prober, trial->distances, from, to) });

	for (int back = 0; index != NONE && back <= trial->series->traffic.both_ways; back++)
		count(trial, index + back);
	return index;
}

static struct miss *verdict_on(const struct trial *trial, uint32_t endpoint, enum flow_side side)
{
	struct host_misses *host = &trial->hosts[endpoint];

	if (is_latency_test(trial->series->traffic.test))
		return &host->latency;
	return side == SENDER ? &host->sending : &host->receiving;
}

static bool is_blamed(const struct trial *trial, uint32_t endpoint, enum flow_side side)
{
	const struct host_misses *host = &trial->hosts[endpoint];

	return has_figure(&verdict_on(trial, endpoint, side)->measurement) ||
	       (is_latency_test(trial->series->traffic.test) &&
		(has_figure(&host->sending.measurement) ||
		 has_figure(&host->receiving.measurement)));
}

static bool is_among(const GArray *misses, const struct measurement *measurement)
{
	for (guint i = 0; i < misses->len; i++) {
		const struct measurement *other =
			&g_array_index(misses, struct miss, i).measurement;

		if (pair_key(other->from, other->to) ==
		    pair_key(measurement->from, measurement->to))
			return true;
	}
	return false;
}

static bool is_explained(const struct trial *trial, const struct measurement *measurement)
{
	return is_blamed(trial, measurement->from, SENDER) ||
	       is_blamed(trial, measurement->to, RECEIVER) || is_among(trial->pairs, measurement) ||
	       is_among(trial->unclear_pairs, measurement);
}

/* The nearest that has been fast on the other side, since a short path has the fewest links. */
static uint32_t find_witness(const struct trial *trial, uint32_t suspect, enum flow_side side,
			     const uint32_t *used)
{
	const GArray *members = trial->series->members;
	uint32_t best = NONE;
	uint64_t least = UINT64_MAX;

	for (guint i = 0; i < members->len; i++) {
		uint32_t other = g_array_index(members, uint32_t, i);

		if (other == suspect || other == used[0] || other == used[1] ||
		    !is_in_play(trial->prober, other) || !tally_of(trial, other, !side)->fast)
			continue;

		uint64_t far =
			(uint64_t)hops_between(trial->prober, trial->distances, suspect, other)
				<< 32 |
			(MAX(other, suspect) - MIN(other, suspect));

		if (far < least) {
			least = far;
			best = other;
		}
	}
	return best;
}

/* Returns whether the side was cleared or blamed. */
static bool try_side(struct trial *trial, uint32_t slow, enum flow_side side)
{
	uint32_t suspect = end_at(taken(trial, slow), side), witnessed = NONE;
	uint32_t used[WITNESSES + 1] = { end_at(taken(trial, slow), !side), NONE, NONE };
	const struct tally *tally = tally_of(trial, suspect, side);

	for (unsigned i = 1; i <= WITNESSES && !tally->fast; i++) {
		used[i] = find_witness(trial, suspect, side, used);
		if (used[i] == NONE)
			break;

		uint32_t index = side == SENDER ? retest(trial, suspect, used[i])
						: retest(trial, used[i], suspect);

		if (index == NONE)
			break;
		witnessed = index;
		/* Its rounds already show more partners. */
		if (tally->slow > WITNESSES + 2)
			break;
	}
	if (!tally->fast && witnessed != NONE)
		*verdict_on(trial, suspect, side) = miss_of(trial, witnessed);
	return tally->fast || witnessed != NONE;
}

static uint32_t retest_until_sure(struct trial *trial, uint32_t from, uint32_t to)
{
	uint32_t last = NONE;

	for (unsigned tries = 0; tries < TRIES_FOR_A_NEAR_MISS; tries++) {
		trial->prober->retests -= tries > 0; /* a repeat takes no other suspect's turn */

		uint32_t index = retest(trial, from, to);

		if (index == NONE)
			break;
		last = index;
		if (!is_near_miss(trial->prober, score_at(trial, index)))
			break;
	}
	return last;
}

static void try_suspect(struct trial *trial, struct suspect *suspect)
{
	struct measurement first = *taken(trial, suspect->measurement);
	uint32_t alone = retest_until_sure(trial, first.from, first.to);
	bool is_clear = true;

	if (alone == NONE)
		return;
	suspect->was_tried = true;
	for (enum flow_side side = 0; side < SIDES; side++)
		tally_of(trial, end_at(&first, side), side)->retests++;
	if (score_at(trial, alone) >= 1) {
		trial->collisions++;
		return;
	}
	for (enum flow_side side = 0; side < SIDES; side++)
		is_clear &= try_side(trial, alone, side);

	struct miss miss = miss_of(trial, alone);

	if (!is_explained(trial, &first))
		g_array_append_val(is_clear ? trial->pairs : trial->unclear_pairs, miss);
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return COMPARE(b->guilt, a->guilt) ?: COMPARE(a->score, b->score);
}

static double guilt_of(const struct trial *trial, const struct measurement *measurement)
{
	double guilt = 0;

	for (enum flow_side side = 0; side < SIDES; side++) {
		const struct tally *tally = tally_of(trial, end_at(measurement, side), side);

		guilt = fmax(guilt, (double)tally->slow / (tally->slow + tally->fast));
	}
	return guilt;
}

static GArray *list_suspects(struct trial *trial)
{
	GArray *suspects = g_array_new(false, false, sizeof(struct suspect));

	for (uint32_t index = trial->series->first; index < trial->series->end; index++) {
		if (!has_figure(taken(trial, index)) || score_at(trial, index) >= 1)
			continue;

		struct suspect suspect = { index, (float)guilt_of(trial, taken(trial, index)),
					   (float)score_at(trial, index), false };

		g_array_append_val(suspects, suspect);
	}
	g_array_sort(suspects, compare_suspects);
	return suspects;
}

static bool had_its_turn(const struct trial *trial, const struct measurement *measurement)
{
	return tally_of(trial, measurement->from, SENDER)->retests >= FIRST_RETESTS_OF_A_SIDE ||
	       tally_of(trial, measurement->to, RECEIVER)->retests >= FIRST_RETESTS_OF_A_SIDE;
}

static void try_suspects(struct trial *trial)
{
	g_autoptr(GArray) suspects = list_suspects(trial);

	for (int pass = 0; pass < 2; pass++)
		for (guint i = 0; i < suspects->len; i++) {
			struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
			const struct measurement *measurement = taken(trial, suspect->measurement);

			if (!suspect->was_tried && !is_explained(trial, measurement) &&
			    (pass || !had_its_turn(trial, measurement)))
				try_suspect(trial, suspect);
		}
	for (guint i = 0; i < suspects->len; i++) {
		const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
		const struct measurement *measurement = taken(trial, suspect->measurement);

		if (suspect->was_tried || is_explained(trial, measurement) ||
		    !is_in_play(trial->prober, measurement->from) ||
		    !is_in_play(trial->prober, measurement->to))
			continue;
		trial->untried++;
		trial->untried_without_alibi += guilt_of(trial, measurement) >= 1;
	}
}

/* Returns the best measurement. */
static uint32_t count_all(struct trial *trial)
{
	uint32_t best = NONE;

	for_each_endpoint(trial->prober->probing, endpoint)
		trial->tallies[endpoint][SENDER] = trial->tallies[endpoint][RECEIVER] =
			(struct tally){ 0 };
	for (uint32_t index = trial->series->first; index < trial->series->end; index++) {
		if (!has_figure(taken(trial, index)))
			continue;
		count(trial, index);
		if (best == NONE || score_at(trial, index) > score_at(trial, best))
			best = index;
	}
	return best;
}

/* If not even the best pair passes, all share a cause, and only the median can show a second. */
static void rule_out_common_cause(struct trial *trial, uint32_t best)
{
	const GArray *members = trial->series->members;

	if (members->len <= 2 || score_at(trial, best) >= 1)
		return;
	if (!g_hash_table_contains(trial->slow_rails, members)) {
		uint32_t alone = retest(trial, taken(trial, best)->from, taken(trial, best)->to);

		if (alone == NONE || score_at(trial, alone) >= 1)
			return;

		struct miss miss = miss_of(trial, alone);

		report_all_slow(trial->prober, members, &miss);
		g_hash_table_add(trial->slow_rails, (void *)members);
	}
	trial->marks.ignores_usable_rate = true;
	count_all(trial);
}

static void count_unjudged(const struct trial *trial)
{
	for (uint32_t index = trial->series->first; index < trial->series->end; index++)
		trial->prober->probing->unjudged +=
			has_figure(taken(trial, index)) && isinf(score_at(trial, index));
}

static void report_leftovers(struct trial *trial)
{
	bool are_collisions =
		trial->collisions && !trial->pairs->len && !trial->untried_without_alibi;

	report_collisions(trial->prober, trial->collisions, are_collisions ? trial->untried : 0);
	if (!are_collisions)
		report_untried(trial->prober, trial->untried);
}

/* Large messages show a cause most plainly, and what is blamed for them is not tried again. */
static int compare_series(const void *left, const void *right)
{
	const struct traffic *a = &((const struct test_series *)left)->traffic;
	const struct traffic *b = &((const struct test_series *)right)->traffic;

	if (is_latency_test(a->test) || is_latency_test(b->test))
		return COMPARE(is_latency_test(a->test), is_latency_test(b->test));
	return COMPARE(b->bytes, a->bytes);
}

void judge_series(struct prober *prober, struct distances *distances, const GArray *all)
{
	g_autoptr(GArray) ordered = g_array_copy((GArray *)all);
	g_autofree struct host_misses *hosts =
		g_new0(struct host_misses, prober->stations->len + 1);
	g_autofree void *tallies = g_new0(struct tally, SIDES * prober->stations->len + 1);
	g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct miss));
	g_autoptr(GArray) unclear_pairs = g_array_new(false, false, sizeof(struct miss));
	g_autoptr(GHashTable) slow_rails = g_hash_table_new(NULL, NULL);
	struct trial trial = { prober,	   distances,	      hosts, pairs, unclear_pairs,
			       slow_rails, .tallies = tallies };

	g_array_sort(ordered, compare_series);
	for (guint i = 0; i < ordered->len; i++) {
		trial.series = &g_array_index(ordered, struct test_series, i);
		trial.marks = marks_new(prober, trial.series->first, trial.series->end);

		uint32_t best = count_all(&trial);

		count_unjudged(&trial);
		if (best != NONE && !trial.series->is_cliff) {
			rule_out_common_cause(&trial, best);
			try_suspects(&trial);
		}
		marks_clear(&trial.marks);
	}
	for_each_endpoint(prober->probing, endpoint)
		report_slow_host(prober, endpoint, &hosts[endpoint]);
	report_slow_pairs(prober, pairs, true);
	report_slow_pairs(prober, unclear_pairs, false);
	report_leftovers(&trial);
}
