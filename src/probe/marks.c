#include "probe/marks.h"

enum {
	LARGEST_MTU = 4096,
	/*
	 * Headers, checksums, acknowledgements and flow control, for each packet, with room to
	 * spare.
	 */
	PACKET_OVERHEAD_BYTES = 128,
	FEWEST_FOR_A_MEDIAN = 3,
};

/*
 * Only root can read a path's payload size, so this is for the smallest: 128 bytes, with 28 of
 * header, framing and checksums, less 6% for the link's own packets and the adapter's queues.
 */
#define PCIE_PAYLOAD_SHARE 0.77

double link_usable_gbps(double gbps, unsigned mtu)
{
	double payload = mtu ?: LARGEST_MTU;

	return gbps * payload / (payload + PACKET_OVERHEAD_BYTES);
}

double endpoint_usable_gbps(const struct endpoint *endpoint, unsigned mtu)
{
	double link = link_usable_gbps(endpoint->link_gbps, mtu);

	return endpoint->pcie_gbps > 0 ? MIN(link, endpoint->pcie_gbps * PCIE_PAYLOAD_SHARE) : link;
}

double usable_gbps(const struct prober *prober, const struct measurement *measurement)
{
	if (is_latency_test(measurement->test))
		return 0;
	if (prober->options->expect_gbps > 0)
		return prober->options->expect_gbps;

	const struct endpoint *from = endpoint_at(prober->probing, measurement->from);
	const struct endpoint *to = endpoint_at(prober->probing, measurement->to);
	/* Two ports of one host may share a slot. A probe of links learns its own allowance. */
	bool is_two_way =
		measurement->both_ways || (from->host == to->host && !prober->probing->is_of_links);

	return (is_two_way ? TWO_WAY_SHARE : 1) * fmin(endpoint_usable_gbps(from, measurement->mtu),
						       endpoint_usable_gbps(to, measurement->mtu));
}

/* Pairs are alike if they are as far apart, and their hardware allows the same rate. */
static void *kind_of(const struct measurement *measurement)
{
	return GSIZE_TO_POINTER((gsize)measurement->usable_gbps << 8 | measurement->hops);
}

int compare_floats(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

static void sort_figures(void *kind, void *figures, void *unused)
{
	g_array_sort(figures, compare_floats);
}

struct pass_marks marks_new(const struct prober *prober, uint32_t first, uint32_t end)
{
	GHashTable *medians =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

	for (uint32_t index = first; index < end; index++) {
		const struct measurement *measurement = measurement_at(prober->probing, index);
		GArray *figures = g_hash_table_lookup(medians, kind_of(measurement));

		if (!has_figure(measurement) || measurement->is_retest)
			continue;
		if (!figures) {
			figures = g_array_new(false, false, sizeof(float));
			g_hash_table_insert(medians, kind_of(measurement), figures);
		}
		g_array_append_val(figures, measurement->figure);
	}
	g_hash_table_foreach(medians, sort_figures, NULL);
	return (struct pass_marks){ prober, medians, false };
}

void marks_clear(struct pass_marks *marks)
{
	g_hash_table_unref(marks->medians);
}

static struct pass_mark mark_at(double reference, double factor, enum mark_basis basis)
{
	return (struct pass_mark){ reference * factor, reference, factor, basis };
}

static struct pass_mark relative_mark(const struct pass_marks *marks,
				      const struct measurement *measurement, double factor)
{
	const GArray *figures = g_hash_table_lookup(marks->medians, kind_of(measurement));
	bool lower_is_better = test_kinds[measurement->test].lower_is_better;

	if (!figures || figures->len < FEWEST_FOR_A_MEDIAN)
		return mark_at(0, factor, BASIS_MEDIAN);
	/* One slow host of three spoils two of the three round trips, and so their median. */
	if (is_latency_test(measurement->test) && figures->len == FEWEST_FOR_A_MEDIAN)
		return mark_at(g_array_index(figures, float, 0), factor, BASIS_BEST);
	/* Of two in the middle, the better: one slow host of four spoils half of the pairs. */
	return mark_at(g_array_index(figures, float, (figures->len - lower_is_better) / 2), factor,
		       BASIS_MEDIAN);
}

struct pass_mark mark_for(const struct pass_marks *marks, const struct measurement *measurement)
{
	const struct probe_rules *rules = marks->prober->rules;

	if (is_latency_test(measurement->test))
		return relative_mark(marks, measurement, rules->latency_factor);

	struct pass_mark relative = relative_mark(marks, measurement, rules->median_percent / 100);
	struct pass_mark absolute =
		mark_at(measurement->usable_gbps, rules->pass_percent / 100, BASIS_USABLE);

	if (marks->ignores_usable_rate || measurement->bytes < rules->pass_from_bytes)
		return relative;
	return absolute.limit >= relative.limit ? absolute : relative;
}

double score_of(const struct measurement *measurement, struct pass_mark mark)
{
	if (!(mark.limit > 0))
		return INFINITY;
	return test_kinds[measurement->test].lower_is_better ? mark.limit / measurement->figure
							     : measurement->figure / mark.limit;
}

bool is_near_miss(const struct prober *prober, double score)
{
	return score < 1 && score >= prober->rules->median_percent / 100;
}

char *describe_mark(const struct measurement *measurement, struct pass_mark mark)
{
	static const char *const bases[] = { "the usable", "the median pair's", "the best pair's" };

	return g_strdup_printf("the pass mark is %s, %s %s %s",
			       figure_with_unit(measurement->test, mark.limit).text,
			       test_kinds[measurement->test].lower_is_better
				       ? label_printf("%g times", mark.factor).text
				       : label_printf("%g%% of", 100 * mark.factor).text,
			       bases[mark.basis], figure_label(mark.reference).text);
}

const struct figure_keys *figure_keys_of(enum traffic_test test)
{
	static const struct figure_keys keys[] = {
		[QUANTITY_BANDWIDTH] = { "gbps", "worst_gbps", "pass_mark_gbps" },
		[QUANTITY_LATENCY] = { "median_us", "worst_us", "pass_mark_us" },
	};

	return &keys[test_kinds[test].quantity];
}

void finding_add_figure(struct finding *finding, const char *key, double figure)
{
	finding_add_number(finding, key, g_ascii_strtod(figure_label(figure).text, NULL));
}

void finding_add_measurement(struct finding *finding, const struct measurement *measurement,
			     struct pass_mark mark)
{
	const struct figure_keys *keys = figure_keys_of(measurement->test);

	finding_add_text(finding, "test", test_kinds[measurement->test].name);
	finding_add_number(finding, "bytes", measurement->bytes);
	finding_add_figure(finding, keys->figure, measurement->figure);
	finding_add_figure(finding, keys->pass_mark, mark.limit);
	finding->weight = 1 / score_of(measurement, mark);
}
