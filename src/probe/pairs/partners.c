#include "probe/pairs/partners.h"

#include "probe/marks.h"

enum {
	/* Flows across the top of a tree collide most, so only a sample of the endpoints has one.
	 */
	FAR_ONE_IN = 7,
	FEWEST_FAR_FLOWS = 16,
	FEWEST_FOR_FAR_PARTNERS = 4,
};

enum pattern pattern_for(const struct prober *prober, unsigned members)
{
	enum pattern pattern = prober->options->pattern;

	return pattern == PATTERN_DEFAULT && members <= MOST_MEMBERS_FOR_ALL_PAIRS ? PATTERN_ALL
										   : pattern;
}

static void add_pair(GArray *pairs, uint32_t from, uint32_t to)
{
	g_array_append_vals(pairs, &(struct pair){ from, to }, 1);
}

static void add_round(GArray *pairs, const GArray *members, const GArray *round, bool each_way)
{
	for (int back = 0; back <= each_way; back++)
		for (guint i = 0; i < round->len; i++) {
			struct pair pair = g_array_index(round, struct pair, i);

			add_pair(pairs, member_at(members, back ? pair.b : pair.a),
				 member_at(members, back ? pair.a : pair.b));
		}
}

static unsigned rate_of(const struct prober *prober, uint32_t endpoint)
{
	return (unsigned)endpoint_usable_gbps(endpoint_at(prober->probing, endpoint), 0);
}

static int compare_members(const void *left, const void *right, void *prober)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(rate_of(prober, a), rate_of(prober, b))
		       ?: COMPARE(leaf_of(prober, a), leaf_of(prober, b));
}

/* Returns where the members end that are of the kind of the one at `first`, and perhaps its leaf.
 */
static guint end_of_run(const struct prober *prober, const GArray *order, guint first, bool of_leaf)
{
	uint32_t head = member_at(order, first);
	guint end = first;

	while (end < order->len &&
	       rate_of(prober, member_at(order, end)) == rate_of(prober, head) &&
	       (!of_leaf || leaf_of(prober, member_at(order, end)) == leaf_of(prober, head)))
		end++;
	return end;
}

/* One that is left over takes its own leaf, else its own kind, else a faster one. */
static guint partner_of_last(const struct prober *prober, const GArray *order, guint first,
			     guint last)
{
	unsigned rate = rate_of(prober, member_at(order, last));

	if (last > first || last + 1 == order->len)
		return last - 1;
	if (rate_of(prober, member_at(order, last + 1)) != rate && last &&
	    rate_of(prober, member_at(order, last - 1)) == rate)
		return last - 1;
	return last + 1;
}

static void add_neighbours(const struct prober *prober, const GArray *order, bool each_way,
			   GArray *pairs)
{
	g_autoptr(GArray) even = g_array_new(false, false, sizeof(struct pair));
	g_autoptr(GArray) odd = g_array_new(false, false, sizeof(struct pair));

	for (guint first = 0, end; first < order->len; first = end) {
		end = end_of_run(prober, order, first, true);
		for (guint i = first; i + 1 < end; i += 2)
			add_pair(even, i, i + 1);
		if (!((end - first) % 2))
			continue;

		guint partner = partner_of_last(prober, order, first, end - 1);
		bool is_listed =
			odd->len && g_array_index(odd, struct pair, odd->len - 1).b == end - 1;

		if (!is_listed)
			add_pair(odd, end - 1, partner);
	}
	add_round(pairs, order, even, each_way);
	add_round(pairs, order, odd, each_way);
}

/* Returns how far down the list the next leaf is, or a guess if the leaves are unknown. */
static guint stride_to_next_leaf(const struct prober *prober, const GArray *order, guint first,
				 guint count)
{
	guint leaves = 0;

	for (guint i = first; i < first + count; i = end_of_run(prober, order, i, true))
		leaves++;
	return leaves > 1 && 2 * leaves <= count ? (count + leaves - 1) / leaves : count / 4;
}

/* Routing spreads a leaf's hosts over the uplinks, so flows to all of the next leaf cross most. */
static void add_far_partners(const struct prober *prober, const GArray *order, guint first,
			     guint count, GArray *next, GArray *far)
{
	guint stride = stride_to_next_leaf(prober, order, first, count);
	guint step = CLAMP(count / FEWEST_FAR_FLOWS, 1, FAR_ONE_IN) | 1;

	for (guint i = 0; i < count; i++) {
		uint32_t from = member_at(order, first + i);

		add_pair(next, from, member_at(order, first + (i + stride) % count));
		if (!(i % step))
			add_pair(far, from, member_at(order, first + (i + count / 2) % count));
	}
}

static void add_cover(const struct prober *prober, const GArray *members, bool each_way,
		      GArray *pairs)
{
	g_autoptr(GArray) order = g_array_copy((GArray *)members);
	g_autoptr(GArray) next = g_array_new(false, false, sizeof(struct pair));
	g_autoptr(GArray) far = g_array_new(false, false, sizeof(struct pair));

	g_array_sort_with_data(order, compare_members, (void *)prober);
	add_neighbours(prober, order, each_way, pairs);
	for (guint first = 0, end; first < order->len; first = end) {
		end = end_of_run(prober, order, first, false);
		if (end - first >= FEWEST_FOR_FAR_PARTNERS)
			add_far_partners(prober, order, first, end - first, next, far);
	}
	spread_over_leaves(prober, next, 0);
	spread_over_leaves(prober, far, 0);
	g_array_append_vals(pairs, next->data, next->len);
	g_array_append_vals(pairs, far->data, far->len);
}

/* Drops each test that an earlier one repeats. */
static void drop_repeats(GArray *pairs, bool each_way)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	guint kept = 0;

	for (guint i = 0; i < pairs->len; i++) {
		struct pair pair = g_array_index(pairs, struct pair, i);

		if (g_hash_table_add(seen, each_way ? GSIZE_TO_POINTER((gsize)pair.a << 32 | pair.b)
						    : pair_key(pair.a, pair.b)))
			g_array_index(pairs, struct pair, kept++) = pair;
	}
	g_array_set_size(pairs, kept);
}

GArray *list_pairs(const struct prober *prober, const GArray *members, bool each_way)
{
	GArray *pairs = g_array_new(false, false, sizeof(struct pair));
	enum pattern pattern = pattern_for(prober, members->len);

	if (pattern == PATTERN_DEFAULT) {
		add_cover(prober, members, each_way, pairs);
		drop_repeats(pairs, each_way);
		return pairs;
	}
	for (unsigned i = 0; i < pattern_rounds(pattern, members->len); i++) {
		g_autoptr(GArray) round = pattern_pairs(pattern, members->len, i);

		add_round(pairs, members, round, each_way);
	}
	return pairs;
}

struct ranked_pair {
	struct pair pair;
	uint32_t lot, turn;
};

static int compare_turns(const void *left, const void *right)
{
	const struct ranked_pair *a = left, *b = right;

	return COMPARE(a->turn, b->turn) ?: COMPARE(a->lot, b->lot);
}

void spread_over_leaves(const struct prober *prober, GArray *pairs, guint32 seed)
{
	g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(struct ranked_pair));
	g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
	g_autoptr(GRand) chance = g_rand_new_with_seed(seed);

	for (guint i = 0; i < pairs->len; i++)
		g_array_append_vals(ranked,
				    &(struct ranked_pair){ g_array_index(pairs, struct pair, i),
							   g_rand_int(chance), 0 },
				    1);
	g_array_sort(ranked, compare_turns);
	for (guint i = 0; i < ranked->len; i++) {
		struct ranked_pair *each = &g_array_index(ranked, struct ranked_pair, i);
		void *leaf = GUINT_TO_POINTER(leaf_of(prober, each->pair.a));

		each->turn = GPOINTER_TO_UINT(g_hash_table_lookup(turns, leaf));
		g_hash_table_insert(turns, leaf, GUINT_TO_POINTER(each->turn + 1));
	}
	g_array_sort(ranked, compare_turns);
	for (guint i = 0; i < pairs->len; i++)
		g_array_index(pairs, struct pair, i) =
			g_array_index(ranked, struct ranked_pair, i).pair;
}
