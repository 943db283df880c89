/* A probe of endpoints with each other, rail by rail. */
#include "probe/pairs/pairs.h"

#include "base/error.h"
#include "probe/failures.h"
#include "probe/pairs/rails.h"
#include "probe/pairs/series.h"

enum {
	DEFAULT_TESTS = 1U << TEST_WRITE_BW | 1U << TEST_WRITE_LAT,
};

static uint32_t member_at(const GArray *members, guint index)
{
	return g_array_index(members, uint32_t, index);
}

unsigned hops_between(const struct prober *prober, struct distances *distances, uint32_t a,
		      uint32_t b)
{
	return distance_between(
		distances, port_at(prober->fabric, endpoint_at(prober->probing, a)->port)->guid,
		port_at(prober->fabric, endpoint_at(prober->probing, b)->port)->guid);
}

static GPtrArray *list_rails(const struct probing *probing)
{
	GPtrArray *rails = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

	while (rails->len < probing->rails)
		g_ptr_array_add(rails, g_array_new(false, false, sizeof(uint32_t)));
	for_each_endpoint(probing, endpoint)
		g_array_append_val(rails->pdata[endpoint_at(probing, endpoint)->rail], endpoint);
	return rails;
}

/* It only warns of a host that goes untested, or of a device that the user named. */
static void report_if_alone(struct prober *prober, const GPtrArray *rails, const GArray *members)
{
	if (members->len != 1)
		return;

	uint32_t lone = member_at(members, 0);
	const char *host = endpoint_at(prober->probing, lone)->host;
	enum severity severity = SEVERITY_WARNING;

	for_each_endpoint(prober->probing, index) {
		const struct endpoint *other = endpoint_at(prober->probing, index);

		if (other->host == host && ((GArray *)rails->pdata[other->rail])->len > 1 &&
		    !target_at(prober->request->targets, 0)->device)
			severity = SEVERITY_INFO;
	}

	struct finding *finding = finding_add(prober->findings, CHECK_PROBE_UNTESTED, severity,
					      "has no partner on its link layer, subnet and rail");

	finding_add_endpoint(finding, prober, lone);
	finding_set_action(finding, "name another host, or name the devices: HOST/DEVICE");
}

static double limit_of(const struct prober *prober, const GArray *members, guint index)
{
	return endpoint_usable_gbps(endpoint_at(prober->probing, member_at(members, index)), 0);
}

/* Such an endpoint would pass, as it is judged by its own rate. */
static void report_odd_limits(struct prober *prober, const GArray *members)
{
	double highest = 0, share = prober->rules->median_percent / 100;
	unsigned odd = 0;

	for (guint i = 0; i < members->len; i++)
		highest = fmax(highest, limit_of(prober, members, i));
	for (guint i = 0; i < members->len; i++)
		odd += limit_of(prober, members, i) < share * highest;
	if (prober->options->expect_gbps > 0)
		return;

	bool may_be_design =
		members->len < FEWEST_TO_COMPARE || odd > MAX(1, members->len / ODD_ONE_IN);

	for (guint i = 0; i < members->len; i++) {
		const struct endpoint *endpoint =
			endpoint_at(prober->probing, member_at(members, i));
		double limit = limit_of(prober, members, i);

		if (!(limit > 0) || limit >= share * highest)
			continue;

		struct finding *finding = finding_add(
			prober->findings, CHECK_SLOW_HOST,
			may_be_design ? SEVERITY_INFO : SEVERITY_WARNING,
			"its %s allows only %s Gb/s, while %s other%s on its rail can reach %s",
			limit < link_usable_gbps(endpoint->link_gbps, 0) ? "PCIe path" : "link",
			figure_label(limit).text, count_label(members->len - odd).text,
			plural_s(members->len - odd), figure_label(highest).text);

		finding_add_end(finding, endpoint->port);
		finding_add_text(finding, "direction", "both");
		if (may_be_design)
			finding_set_action(finding,
					   "if all should be alike, give their rate with --expect");
		finding_set_plural(finding, "have a link or PCIe path that allows only %s Gb/s",
				   figure_label(limit).text);
	}
}

static GArray *list_series(const struct prober *prober, const GPtrArray *rails)
{
	const GArray *sizes = prober->options->sizes;
	unsigned tests = prober->options->tests ?: sizes->len ? 1U << TEST_WRITE_BW : DEFAULT_TESTS;
	GArray *all = g_array_new(false, true, sizeof(struct test_series));

	for (guint rail = 0; rail < rails->len; rail++)
		for (enum traffic_test test = 0; test < TEST_COUNT; test++)
			for (guint i = 0; tests & 1U << test && i < MAX(sizes->len, 1); i++) {
				struct test_series series = {
					.traffic = prober_traffic(
						prober, test,
						sizes->len ? g_array_index(sizes, uint32_t, i) : 0),
					.members = rails->pdata[rail],
				};

				g_array_append_val(all, series);
			}
	return all;
}

/* One way at a time, so that a slow direction shows. */
static unsigned directions_of(const struct test_series *series)
{
	return is_latency_test(series->traffic.test) || series->traffic.both_ways ? 1 : 2;
}

static void run_series(struct prober *prober, struct distances *distances, enum pattern pattern,
		       struct test_series *series)
{
	const GArray *members = series->members;
	unsigned directions = directions_of(series);

	series->first = prober->probing->measurements->len;
	for (unsigned step = 0; step < directions * pattern_rounds(pattern, members->len); step++) {
		g_autoptr(GArray) pairs = pattern_pairs(pattern, members->len, step / directions);
		g_autoptr(GArray) flows = flows_new();

		for (guint i = 0; i < pairs->len; i++) {
			struct pair pair = g_array_index(pairs, struct pair, i);
			uint32_t from = member_at(members, step % directions ? pair.b : pair.a);
			uint32_t to = member_at(members, step % directions ? pair.a : pair.b);

			flows_add(flows, from, to, hops_between(prober, distances, from, to));
		}
		round_run(prober, &series->traffic, flows, false);
		diagnose_failures(prober, &series->traffic, flows);
	}
	series->end = prober->probing->measurements->len;
}

static void run_all(struct prober *prober, const GPtrArray *topologies)
{
	g_autoptr(Distances) distances = distances_new(topologies);
	g_autoptr(GPtrArray) rails = list_rails(prober->probing);
	g_autoptr(GArray) all = list_series(prober, rails);
	enum pattern pattern = prober->options->pattern;
	unsigned rounds = 0;

	if (pattern == PATTERN_DEFAULT)
		pattern = prober->endpoint_states->len <= MOST_ENDPOINTS_FOR_ALL_PAIRS
				  ? PATTERN_ALL
				  : PATTERN_QUICK;
	prober->probing->pattern = pattern_names[pattern];
	for (guint rail = 0; rail < rails->len; rail++) {
		report_if_alone(prober, rails, rails->pdata[rail]);
		report_odd_limits(prober, rails->pdata[rail]);
	}
	for (guint i = 0; i < all->len; i++) {
		const struct test_series *series = &g_array_index(all, struct test_series, i);

		rounds += directions_of(series) * pattern_rounds(pattern, series->members->len);
	}
	prober_begin(prober, "probing", rounds);
	for (guint i = 0; i < all->len; i++)
		run_series(prober, distances, pattern, &g_array_index(all, struct test_series, i));
	prober_begin(prober, "retesting suspects alone", 0);
	judge_cliffs(prober, all);
	judge_series(prober, distances, all);
}

/* A host that gave no answer leaves the probe incomplete. */
static void note_gaps(struct prober *prober)
{
	for (unsigned i = 0; i < agent_pool_size(prober->pool); i++) {
		const struct agent *agent = agent_pool_at(prober->pool, i);

		if (agent->loss_reason)
			fabric_add_incident(prober->fabric,
					    (struct incident){ .kind = INCIDENT_UNANSWERED,
							       .port = agent->end,
							       .detail = "agent" });
	}
}

bool probe_pairs(const struct probe_request *request, const GPtrArray *topologies,
		 struct fabric *fabric, struct probe_result *result, GError **error)
{
	g_autoptr(GPtrArray) hosts = hosts_of(request->targets);
	struct prober prober;

	prober_init(&prober, request, fabric);

	bool ready = prober_launch(&prober, hosts, error) && choose_endpoints(&prober, error);

	if (ready && request->targets->len == 1 && prober.endpoint_states->len == 1)
		ready = fail(error, "%s is only one port, and a probe needs two",
			     target_at(request->targets, 0)->typed);
	if (ready) {
		run_all(&prober, topologies);
		note_gaps(&prober);
	}
	prober_finish(&prober, ready ? result : NULL);
	return ready;
}
