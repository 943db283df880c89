#include "probe/slowness.h"

enum {
	HOPS_WITHIN_A_LEAF = 2
};

/* A figure for latency varies with more than the fabric, so it only warns. */
static enum severity severity_of(const struct miss *miss)
{
	return is_latency_test(miss->measurement.test) ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static struct label figure_of(const struct miss *miss)
{
	return figure_with_unit(miss->measurement.test, miss->measurement.figure);
}

static struct finding *add_miss(struct prober *prober, enum check_id check, const struct miss *miss,
				const char *what)
{
	const struct measurement *measurement = &miss->measurement;
	g_autofree char *mark = describe_mark(measurement, miss->mark);
	struct finding *finding = finding_add(
		prober->findings, check, severity_of(miss), "%s (%s, %s); %s", what,
		test_kinds[measurement->test].name, size_label(measurement->bytes).text, mark);

	finding_add_measurement(finding, measurement, miss->mark);
	return finding;
}

void report_slow_host(struct prober *prober, uint32_t endpoint, const struct host_misses *misses)
{
	bool sends = has_figure(&misses->sending.measurement);
	bool receives = has_figure(&misses->receiving.measurement);
	const struct miss *miss = sends	     ? &misses->sending
				  : receives ? &misses->receiving
					     : &misses->latency;
	g_autoptr(GString) what = g_string_new(NULL);

	if (!has_figure(&miss->measurement))
		return;
	if (sends)
		g_string_printf(what, "sends at %s", figure_of(&misses->sending).text);
	if (receives)
		g_string_append_printf(what, "%sreceives at %s", sends ? " and " : "",
				       figure_of(&misses->receiving).text);
	if (miss == &misses->latency)
		g_string_printf(what, "has a latency of %s", figure_of(miss).text);
	g_string_append(what, " with every partner");

	struct finding *finding = add_miss(prober, CHECK_SLOW_HOST, miss, what->str);

	finding_add_endpoint(finding, prober, endpoint);
	finding_add_text(finding, "direction",
			 sends == receives ? "both"
			 : sends	   ? "send"
					   : "receive");
}

static const struct miss *miss_at(const GArray *misses, guint index)
{
	return &g_array_index(misses, struct miss, index);
}

static void report_pair(struct prober *prober, const struct miss *miss, bool hosts_are_cleared)
{
	const struct measurement *measurement = &miss->measurement;
	g_autofree char *what = g_strdup_printf("%s from %s to %s", figure_of(miss).text,
						endpoint_name(prober, measurement->from),
						endpoint_name(prober, measurement->to));
	struct finding *finding = add_miss(prober, CHECK_SLOW_PAIR, miss, what);

	finding_add_endpoint(finding, prober, measurement->from);
	finding_add_endpoint(finding, prober, measurement->to);
	finding_set_plural(finding, "are slow, also alone; see their measurements");
	if (!hosts_are_cleared)
		finding_set_action(finding, "%s, to tell which of the two or their path it is",
				   prober->retests >= prober->rules->retests
					   ? "allow more with --retests"
					   : "add a third host that is fast");
}

static uint32_t group_of(const uint32_t *leaders, uint32_t endpoint)
{
	while (leaders[endpoint] != endpoint)
		endpoint = leaders[endpoint];
	return endpoint;
}

static void report_group(struct prober *prober, const struct miss *miss, const uint32_t *leaders)
{
	g_autofree char *what = g_strdup_printf(
		"these hosts of one leaf are fast with others, but slow among themselves: %s",
		figure_of(miss).text);
	struct finding *finding = add_miss(prober, CHECK_SLOW_GROUP, miss, what);

	for_each_endpoint(prober->probing, endpoint)
		if (group_of(leaders, endpoint) == group_of(leaders, miss->measurement.from))
			finding_add_endpoint(finding, prober, endpoint);
	finding_set_action(finding,
			   "if they share a split cable, reseat or replace it; else try other "
			   "ports of the leaf");
}

void report_slow_pairs(struct prober *prober, const GArray *misses, bool hosts_are_cleared)
{
	g_autofree uint32_t *leaders = g_new(uint32_t, prober->endpoint_states->len);
	g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);

	for_each_endpoint(prober->probing, endpoint)
		leaders[endpoint] = endpoint;
	for (guint i = 0; hosts_are_cleared && i < misses->len; i++) {
		const struct measurement *measurement = &miss_at(misses, i)->measurement;

		if (measurement->hops == HOPS_WITHIN_A_LEAF)
			leaders[group_of(leaders, measurement->from)] =
				group_of(leaders, measurement->to);
	}
	for (guint i = 0; i < misses->len; i++) {
		const struct miss *miss = miss_at(misses, i);
		uint32_t from = miss->measurement.from, to = miss->measurement.to;
		uint32_t group = group_of(leaders, from);
		bool is_in_group = group == group_of(leaders, to);

		if (!g_hash_table_add(reported,
				      is_in_group ? pair_key(group, group) : pair_key(from, to)))
			continue;
		if (is_in_group)
			report_group(prober, miss, leaders);
		else
			report_pair(prober, miss, hosts_are_cleared);
	}
}

void report_all_slow(struct prober *prober, const GArray *endpoints, const struct miss *best)
{
	g_autofree char *what =
		g_strdup_printf("no pair of these %s endpoints passes; the best has %s",
				count_label(endpoints->len).text, figure_of(best).text);
	struct finding *finding = add_miss(prober, CHECK_SLOW_GROUP, best, what);

	for (guint i = 0; i < endpoints->len; i++)
		finding_add_endpoint(finding, prober, g_array_index(endpoints, uint32_t, i));
	finding_set_action(finding,
			   "look at what all share: BIOS, IOMMU and firmware settings, a rate "
			   "limit, a running job; or give the true rate with --expect");
}

void report_collisions(struct prober *prober, unsigned cleared, unsigned untried)
{
	g_autoptr(GString) rest = g_string_new(NULL);

	if (!cleared)
		return;
	if (untried)
		g_string_printf(
			rest,
			"; %s more were not retested ('ibvet probe --all-links' has no collisions)",
			count_label(untried).text);

	struct finding *finding = finding_add(
		prober->findings, CHECK_PROBE_COLLISION, SEVERITY_INFO,
		"%s flow%s slow in %s round, but fast alone%s", count_label(cleared).text,
		cleared == 1 ? " was" : "s were", cleared == 1 ? "its" : "their", rest->str);

	finding_add_number(finding, "flows", cleared);
	finding_add_number(finding, "not_retested", untried);
}

void report_untried(struct prober *prober, unsigned untried)
{
	if (!untried)
		return;

	struct finding *finding =
		finding_add(prober->findings, CHECK_PROBE_UNTESTED, SEVERITY_WARNING,
			    "%s slow flow%s not retested alone, so nobody is blamed for %s",
			    count_label(untried).text, untried == 1 ? " was" : "s were",
			    untried == 1 ? "it" : "them");

	finding_set_action(finding, "allow more with --retests%s",
			   prober->probing->is_of_links ? ""
							: ", or run 'ibvet probe --all-links'");
	finding_add_number(finding, "flows", untried);
}
