#include "probe/pairs/leaves.h"

#include "probe/failures.h"
#include "probe/marks.h"
#include "probe/pairs/partners.h"

enum {
	/* Sites that put odd and even hosts on two leaves need the second. */
	LONGEST_STRIDE = 2,
	LOWEST_ONE_IN = 10,
};

/* The next leaf is two more switches away, each of which adds over 0.1 us. */
#define ONE_SWITCH_US 0.12
#define LEARNING_S 0.1

unsigned leaf_rounds(const struct prober *prober, const GArray *members)
{
	for (guint i = 0; i < members->len; i++)
		if (!endpoint_state_at(prober, member_at(members, i))->is_cabled)
			return pattern_for(prober, members->len) == PATTERN_DEFAULT
				       ? 2 * LONGEST_STRIDE
				       : 0;
	return 0;
}

struct traffic leaf_traffic(const struct prober *prober)
{
	struct traffic traffic = prober_traffic(prober, TEST_WRITE_LAT, 0);

	traffic.seconds = fmin(traffic.seconds, LEARNING_S);
	return traffic;
}

static void run_stride(struct prober *prober, const GArray *members, guint stride, guint parity)
{
	g_autoptr(GArray) flows = flows_new();
	struct traffic traffic = leaf_traffic(prober);

	for (guint i = 0; i + stride < members->len; i++)
		if (i / stride % 2 == parity)
			flows_add(flows, member_at(members, i), member_at(members, i + stride), 0);
	round_run(prober, &traffic, flows, false);
	diagnose_failures(prober, &traffic, flows);
}

/* Returns the highest latency within a leaf: a little above the middle of the lowest cluster. */
static double highest_near_us(const struct probing *probing, uint32_t first)
{
	g_autoptr(GArray) figures = g_array_new(false, false, sizeof(float));
	guint cluster = 0;

	for (uint32_t index = first; index < probing->measurements->len; index++)
		if (has_figure(measurement_at(probing, index)))
			g_array_append_val(figures, measurement_at(probing, index)->figure);
	if (!figures->len)
		return 0;
	g_array_sort(figures, compare_floats);

	double lowest = g_array_index(figures, float, figures->len / LOWEST_ONE_IN);

	while (cluster < figures->len &&
	       g_array_index(figures, float, cluster) < lowest + 1.5 * ONE_SWITCH_US)
		cluster++;
	return g_array_index(figures, float, cluster / 2) + ONE_SWITCH_US;
}

uint32_t leader_of(uint32_t *leaders, uint32_t index)
{
	while (leaders[index] != index)
		index = leaders[index] = leaders[leaders[index]];
	return index;
}

/* It must differ from every node's index. */
static void set_learned_leaf(struct prober *prober, uint32_t endpoint, uint32_t leader)
{
	if (!endpoint_state_at(prober, endpoint)->is_cabled)
		endpoint_state_at(prober, endpoint)->leaf = prober->fabric->nodes->len + leader;
}

void learn_leaves(struct prober *prober, const GArray *members)
{
	struct probing *probing = prober->probing;
	uint32_t first = probing->measurements->len;
	g_autofree uint32_t *leaders = g_new(uint32_t, probing->endpoints->len);

	if (!leaf_rounds(prober, members))
		return;
	for (guint round = 0; round < leaf_rounds(prober, members); round++)
		run_stride(prober, members, 1 + round / 2, round % 2);

	double highest_us = highest_near_us(probing, first);

	for_each_endpoint(probing, endpoint)
		leaders[endpoint] = endpoint;
	for (uint32_t index = first; index < probing->measurements->len; index++) {
		const struct measurement *measurement = measurement_at(probing, index);
		uint32_t a = leader_of(leaders, measurement->from),
			 b = leader_of(leaders, measurement->to);

		if (has_figure(measurement) && !measurement->is_retest &&
		    measurement->figure <= highest_us)
			leaders[MAX(a, b)] = MIN(a, b);
	}
	for (guint i = 0; highest_us > 0 && i < members->len; i++)
		set_learned_leaf(prober, member_at(members, i),
				 leader_of(leaders, member_at(members, i)));
	g_array_set_size(probing->measurements, first);
}

void forget_leaves_with_collisions(struct prober *prober, uint32_t first, uint32_t end)
{
	g_autoptr(GHashTable) false_leaves = g_hash_table_new(NULL, NULL);

	for (uint32_t index = first; index < end; index++) {
		const struct measurement *measurement = measurement_at(prober->probing, index);
		uint32_t leaf = leaf_of(prober, measurement->from);

		if (measurement->is_shared && leaf != NONE &&
		    leaf == leaf_of(prober, measurement->to))
			g_hash_table_add(false_leaves, GUINT_TO_POINTER(leaf));
	}
	for_each_endpoint(prober->probing, endpoint)
		if (g_hash_table_contains(false_leaves,
					  GUINT_TO_POINTER(leaf_of(prober, endpoint))))
			set_learned_leaf(prober, endpoint, endpoint);
}
