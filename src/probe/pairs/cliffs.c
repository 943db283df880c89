/* One byte more or less should cost one more packet at most. */
#include "probe/failures.h"
#include "probe/pairs/series.h"

enum {
	CONFIRMATIONS = 2,
	SMALLEST_MTU = 256,
};

static double time_for_a_message(const struct measurement *measurement)
{
	return is_latency_test(measurement->test) ? measurement->figure
						  : measurement->bytes / measurement->figure;
}

/* How many times as long `slow` takes as `fast`, beyond what their sizes explain. */
static double excess(const struct measurement *slow, const struct measurement *fast)
{
	unsigned mtu = MAX(slow->mtu, SMALLEST_MTU);
	unsigned packets = (MIN(slow->bytes, fast->bytes) + mtu - 1) / mtu;

	/* Within one packet, adapters change between ways of fetching the data. */
	return time_for_a_message(slow) / time_for_a_message(fast) / (1 + 1.0 / packets);
}

static void *flow_key(const struct measurement *measurement)
{
	return GSIZE_TO_POINTER((gsize)measurement->from << 32 | measurement->to);
}

/* The measurement in `slow` that compares worst, if it is over the limit; else NULL. */
static const struct measurement *worst_of(const struct prober *prober,
					  const struct test_series *slow,
					  const struct test_series *fast)
{
	g_autoptr(GHashTable) peers = g_hash_table_new(NULL, NULL);
	const struct measurement *worst = NULL;
	double highest = prober->rules->cliff_factor;

	for (uint32_t index = fast->first; index < fast->end; index++) {
		struct measurement *measurement = measurement_at(prober->probing, index);

		if (has_figure(measurement) && !measurement->is_shared)
			g_hash_table_insert(peers, flow_key(measurement), measurement);
	}
	for (uint32_t index = slow->first; index < slow->end; index++) {
		const struct measurement *measurement = measurement_at(prober->probing, index);
		const struct measurement *peer = g_hash_table_lookup(peers, flow_key(measurement));

		if (peer && has_figure(measurement) && !measurement->is_shared &&
		    excess(measurement, peer) > highest) {
			highest = excess(measurement, peer);
			worst = measurement;
		}
	}
	return worst;
}

static void report_cliff(struct prober *prober, const struct measurement *slow,
			 const struct measurement *fast)
{
	struct finding *finding = finding_add(
		prober->findings, CHECK_PROBE_CLIFF, SEVERITY_WARNING,
		"%s has %s at %s, but %s at %s", test_kinds[slow->test].name,
		figure_with_unit(slow->test, slow->figure).text, size_label(slow->bytes).text,
		figure_with_unit(fast->test, fast->figure).text, size_label(fast->bytes).text);

	finding_add_endpoint(finding, prober, slow->from);
	finding_add_endpoint(finding, prober, slow->to);
	finding_add_text(finding, "test", test_kinds[slow->test].name);
	finding_add_number(finding, "bytes", slow->bytes);
}

static bool find_cliff(struct prober *prober, const struct test_series *slow,
		       const struct test_series *fast)
{
	const struct measurement *worst = worst_of(prober, slow, fast);
	uint32_t slow_again = NONE, fast_again = NONE;

	if (!worst)
		return false;

	struct flow flow = flow_between(prober, worst->from, worst->to);

	for (int i = 0; i < CONFIRMATIONS; i++) {
		if (!prober_may_retest(prober))
			return false;
		slow_again = retest_alone(prober, &slow->traffic, flow);
		fast_again = retest_alone(prober, &fast->traffic, flow);
		if (slow_again == NONE || fast_again == NONE ||
		    excess(measurement_at(prober->probing, slow_again),
			   measurement_at(prober->probing, fast_again)) <=
			    prober->rules->cliff_factor)
			return false;
	}
	report_cliff(prober, measurement_at(prober->probing, slow_again),
		     measurement_at(prober->probing, fast_again));
	return true;
}

void judge_cliffs(struct prober *prober, GArray *all)
{
	for (guint i = 1; i < all->len; i++) {
		struct test_series *larger = &g_array_index(all, struct test_series, i),
				   *smaller = larger - 1;

		if (smaller->members != larger->members ||
		    smaller->traffic.test != larger->traffic.test ||
		    smaller->traffic.bytes + 1 != larger->traffic.bytes)
			continue;
		smaller->is_cliff = smaller->is_cliff || find_cliff(prober, smaller, larger);
		larger->is_cliff = find_cliff(prober, larger, smaller);
	}
}
