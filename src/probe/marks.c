#include "probe/marks.h"

#include "probe/repeats.h"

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

double pcie_usable_gbps(const struct endpoint *endpoint)
{
	return endpoint->pcie_gbps * PCIE_PAYLOAD_SHARE;
}

double endpoint_usable_gbps(const struct endpoint *endpoint, unsigned mtu)
{
	return fmin(link_usable_gbps(endpoint->link_gbps, mtu),
		    pcie_usable_gbps(endpoint) ?: INFINITY);
}

double own_usable_gbps(const struct prober *prober, uint32_t endpoint, unsigned mtu)
{
	return prober->options->expect_gbps
		       ?: endpoint_usable_gbps(endpoint_at(prober->probing, endpoint), mtu);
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
		measurement->both_ways || (from->host == to->host && !prober->tests_links);

	return (is_two_way ? TWO_WAY_SHARE : 1) * fmin(endpoint_usable_gbps(from, measurement->mtu),
						       endpoint_usable_gbps(to, measurement->mtu));
}

static void *rate_key(double usable)
{
	return GSIZE_TO_POINTER((gsize)(float)usable);
}

static void *kind_key(const struct measurement *measurement)
{
	return is_latency_test(measurement->test) ? GUINT_TO_POINTER(measurement->hops)
						  : rate_key(measurement->usable_gbps);
}

int compare_floats(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

static int compare_figures(const void *left, const void *right, void *probing)
{
	const struct measurement *a = measurement_at(probing, *(const uint32_t *)left);
	const struct measurement *b = measurement_at(probing, *(const uint32_t *)right);

	return test_kinds[a->test].lower_is_better ? COMPARE(b->figure, a->figure)
						   : COMPARE(a->figure, b->figure);
}

static void sort_kind(void *key, void *kind, void *probing)
{
	g_array_sort_with_data(((struct pair_kind *)kind)->measurements, compare_figures, probing);
}

static void kind_free(void *kind)
{
	g_array_unref(((struct pair_kind *)kind)->measurements);
	g_free(kind);
}

struct pass_marks marks_new(struct prober *prober, uint32_t first, uint32_t end)
{
	GHashTable *kinds = g_hash_table_new_full(NULL, NULL, NULL, kind_free);

	for (uint32_t index = first; index < end; index++) {
		const struct measurement *measurement = measurement_at(prober->probing, index);
		struct pair_kind *kind = g_hash_table_lookup(kinds, kind_key(measurement));

		if (!has_figure(measurement) || measurement->is_retest || measurement->is_shared)
			continue;
		if (!kind) {
			kind = g_new0(struct pair_kind, 1);
			kind->measurements = members_new();
			g_hash_table_insert(kinds, kind_key(measurement), kind);
		}
		g_array_append_val(kind->measurements, index);
	}
	g_hash_table_foreach(kinds, sort_kind, prober->probing);
	return (struct pass_marks){ prober, kinds };
}

void marks_clear(struct pass_marks *marks)
{
	g_hash_table_unref(marks->kinds);
}

static struct pass_mark mark_at(double reference, double factor, double margin,
				enum mark_basis basis)
{
	return (struct pass_mark){ reference * factor * (1 - margin), reference, factor, margin,
				   basis };
}

static struct pass_mark relative_mark(const struct pass_marks *marks,
				      const struct measurement *measurement, double factor,
				      double margin)
{
	const struct pair_kind *kind = g_hash_table_lookup(marks->kinds, kind_key(measurement));
	guint count = kind ? kind->measurements->len : 0;
	/* One slow host of three spoils two of the three round trips, and so their median. */
	bool takes_best = is_latency_test(measurement->test) && count == FEWEST_FOR_A_MEDIAN;

	if (count < FEWEST_FOR_A_MEDIAN)
		return mark_at(0, factor, 0, BASIS_MEDIAN);

	/* Of two in the middle, the better: one slow host of four spoils half of the pairs. */
	uint32_t chosen = member_at(kind->measurements, takes_best ? count - 1 : count / 2);

	return mark_at(measurement_at(marks->prober->probing, chosen)->figure, factor, margin,
		       takes_best ? BASIS_BEST : BASIS_MEDIAN);
}

struct pass_mark marks_absolute(const struct pass_marks *marks, double usable, unsigned tries)
{
	const struct probe_rules *rules = marks->prober->rules;
	const struct pair_kind *kind = g_hash_table_lookup(marks->kinds, rate_key(usable));
	double margin = tries ? noise_margin(&marks->prober->noise, tries) : 0;

	if (kind && kind->level_gbps > 0)
		return mark_at(kind->level_gbps, rules->median_percent / 100, margin, BASIS_MEDIAN);
	return mark_at(usable, rules->pass_percent / 100, margin, BASIS_USABLE);
}

double marks_expected_gbps(const struct pass_marks *marks, double usable)
{
	return marks_absolute(marks, usable, 0).reference;
}

struct pass_mark mark_for(const struct pass_marks *marks, const struct measurement *measurement)
{
	const struct probe_rules *rules = marks->prober->rules;

	if (is_latency_test(measurement->test))
		return relative_mark(marks, measurement, rules->latency_factor, 0);

	struct pass_mark absolute =
		marks_absolute(marks, measurement->usable_gbps, measurement->tries);
	struct pass_mark relative =
		relative_mark(marks, measurement, rules->median_percent / 100, absolute.margin);

	if (measurement->bytes < rules->pass_from_bytes)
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

bool apply_mark(struct measurement *measurement, struct pass_mark mark)
{
	bool is_slow = score_of(measurement, mark) < 1;

	measurement->pass_mark = (float)figure_rounded(mark.limit);
	measurement->status = is_slow ? MEASUREMENT_SLOW : MEASUREMENT_OK;
	return is_slow;
}

void set_shared(struct measurement *measurement)
{
	measurement->is_shared = true;
	measurement->status = MEASUREMENT_OK;
	measurement->pass_mark = 0;
}

void score_by_marks(void *context, const GArray *flows, double *scores)
{
	const struct pass_marks *marks = context;

	for (guint i = 0; i < flows->len; i++) {
		if (!flow_succeeded(marks->prober, flow_at(flows, i)))
			continue;

		const struct measurement *ways =
			measurement_of_flow(marks->prober, flow_at(flows, i));

		scores[i] = INFINITY;
		for (int back = 0; back <= ways->both_ways; back++) {
			struct pass_mark mark = mark_for(marks, &ways[back]);

			scores[i] =
				fmin(scores[i], score_of(&ways[back], mark) * (1 - mark.margin));
		}
	}
}

char *describe_mark(const struct measurement *measurement, struct pass_mark mark)
{
	static const char *const bases[] = { "the usable", "the median pair's", "the best pair's" };

	return g_strdup_printf(
		"the pass mark is %s, %s %s %s%s",
		figure_with_unit(measurement->test, mark.limit).text,
		test_kinds[measurement->test].lower_is_better
			? label_printf("%g times", mark.factor).text
			: label_printf("%g%% of", 100 * mark.factor).text,
		bases[mark.basis], figure_label(mark.reference).text,
		mark.margin >= 0.0005
			? label_printf(" less %.1f%% for noise", 100 * mark.margin).text
			: "");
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
