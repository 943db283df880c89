#include "probe/links/blame.h"

#include "fabric/names.h"

struct cause_reporter {
	struct link_tester *tester;
	const struct fabric *fabric;
	GArray *causes; /* the smallest first; those that were dealt with have no parts */
	uint8_t *statuses;
};

static const struct flow_record *slow_flow_of(const struct cause_reporter *reporter,
					      const struct cause *cause)
{
	return slow_flow_at(reporter->tester, cause->record);
}

static uint32_t first_channel(const struct cause_reporter *reporter, const struct cause *cause)
{
	return cause->parts[!is_channel(reporter->tester, cause->parts[0]) && cause->count > 1];
}

static double gbps_of(const struct cause_reporter *reporter, const struct cause *cause)
{
	return slow_flow_load(slow_flow_of(reporter, cause), first_channel(reporter, cause));
}

static void set_statuses(struct cause_reporter *reporter, const struct cause *cause,
			 enum link_status status)
{
	for (unsigned i = 0; i < cause->count; i++)
		if (is_channel(reporter->tester, cause->parts[i]))
			reporter->statuses[cause->parts[i]] = status;
}

/* A bad cable is mostly slow both ways, and one fault is likelier than two. */
static struct cause *way_back_of(const struct cause_reporter *reporter, const struct cause *cause)
{
	for (guint i = cause - cause_at(reporter->causes, 0) + 1; i < reporter->causes->len; i++) {
		struct cause *other = cause_at(reporter->causes, i);
		bool fits = other->count && cause_host(reporter->tester, other) == NONE &&
			    (other->count == cause->count ||
			     are_alike(reporter->tester, gbps_of(reporter, cause),
				       gbps_of(reporter, other)));

		for (unsigned part = 0; fits && part < cause->count; part++)
			fits = !is_channel(reporter->tester, cause->parts[part]) ||
			       parts_include(other->parts, other->count,
					     peer_of(reporter->fabric, cause->parts[part]));
		if (fits)
			return other;
	}
	return NULL;
}

static unsigned add_cables(struct cause_reporter *reporter, const struct cause *cause,
			   struct finding *finding)
{
	unsigned cables = 0;

	for (unsigned i = 0; i < cause->count; i++)
		if (is_channel(reporter->tester, cause->parts[i])) {
			finding_add_link(finding, reporter->fabric, cause->parts[i]);
			cables++;
		}
	return cables;
}

static char *describe_rates(const struct cause_reporter *reporter, const struct cause *cause,
			    const struct cause *back)
{
	uint32_t channel = first_channel(reporter, cause);
	const struct flow_record *record = slow_flow_of(reporter, cause);
	double usable =
		channel_usable_gbps(reporter->fabric, channel, record->miss.measurement.mtu);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "carries %s Gb/s", figure_label(gbps_of(reporter, cause)).text);
	if (cause->count == 1)
		g_string_append_printf(text, " out of %s",
				       node_label(node_of(reporter->fabric, channel)).text);
	if (back)
		g_string_append_printf(text, " and %s back",
				       figure_label(gbps_of(reporter, back)).text);
	if (usable > 0)
		g_string_append_printf(text, ", of a usable %s", figure_label(usable).text);
	return g_string_free(text, false);
}

/* The hosts that fit the evidence as well as its cables do: "a or b". Free it. */
static char *list_hosts(const struct cause_reporter *reporter, const struct cause *cause)
{
	const struct link_tester *tester = reporter->tester;
	GString *names = g_string_new(NULL);

	for (unsigned i = 0; i < cause->count; i++)
		if (!is_channel(tester, cause->parts[i]))
			g_string_append_printf(
				names, "%s%s", names->len ? " or " : "",
				endpoint_name(tester->prober,
					      endpoint_of_part(tester, cause->parts[i])));
	return g_string_free(names, false);
}

static void report_cables(struct cause_reporter *reporter, const struct cause *cause)
{
	struct cause *back = way_back_of(reporter, cause);
	const struct miss *miss = &slow_flow_of(reporter, cause)->miss;
	uint32_t channel = first_channel(reporter, cause);
	g_autofree char *rates = describe_rates(reporter, cause, back);
	g_autofree char *hosts = list_hosts(reporter, cause);
	g_autofree char *group =
		*hosts ? g_strdup_printf("the host %s, or one of these cables, ", hosts)
		       : g_strdup("one of these cables ");
	bool is_exact = cause->count == 1;
	struct finding *finding =
		finding_add(reporter->tester->prober->findings, CHECK_SLOW_LINK, SEVERITY_ERROR,
			    "%s%s; %s", is_exact ? "" : group, rates,
			    is_exact ? "other flows cleared the rest of the path"
				     : "no route between these hosts tells them apart");

	finding_add_number(finding, "cables", add_cables(reporter, cause, finding));
	finding_add_text(finding, "direction", back ? "both" : "from the first end");
	finding_add_figure(finding, "gbps", gbps_of(reporter, cause));
	finding_add_figure(finding, "usable_gbps",
			   channel_usable_gbps(reporter->fabric, channel, miss->measurement.mtu));
	finding_add_text(finding, "counters",
			 reporter->tester->parts[channel].was_counted ? "show the traffic"
								      : "not read");
	if (*hosts)
		finding_add_text(finding, "hosts", hosts);
	finding->weight = 1 / score_of(&miss->measurement, miss->mark);
	if (*hosts)
		finding_set_action(finding,
				   "run 'ibvet host' on %s first; then probe with more hosts, also "
				   "of the same leaf",
				   hosts);
	else if (!is_exact)
		finding_set_action(finding, "probe with more hosts, or reseat these cables one at "
					    "a time and probe again");
	else if (link_is_internal(reporter->fabric, channel))
		finding_set_action(finding,
				   "reseat the two boards; if that does not help, replace one");
	set_statuses(reporter, cause, is_exact ? LINK_SLOW : LINK_SUSPECT);
	for (unsigned i = 0; back && i < cause->count; i++)
		if (is_channel(reporter->tester, cause->parts[i]))
			reporter->statuses[peer_of(reporter->fabric, cause->parts[i])] =
				is_exact ? LINK_SLOW : LINK_SUSPECT;
	if (back)
		back->count = 0;
}

static void note_host(struct cause_reporter *reporter, const struct cause *cause,
		      struct host_misses *hosts)
{
	uint32_t endpoint = cause_host(reporter->tester, cause);
	bool receives = parts_include(cause->parts, cause->count,
				      host_part(reporter->tester, endpoint, true));

	*(receives ? &hosts[endpoint].receiving : &hosts[endpoint].sending) =
		slow_flow_of(reporter, cause)->miss;
	set_statuses(reporter, cause, LINK_SUSPECT);
}

static void report_unconfirmed(struct cause_reporter *reporter, const struct cause *cause)
{
	struct finding *finding = finding_add(
		reporter->tester->prober->findings, CHECK_PROBE_UNTESTED, SEVERITY_WARNING,
		"a flow across this was slow, but that was not confirmed alone");

	add_cables(reporter, cause, finding);
	finding_set_plural(
		finding, "or groups of them carried a slow flow, but that was not confirmed alone");
	finding_set_action(finding, "probe them with --link, or allow more with --retests");
	set_statuses(reporter, cause, LINK_SUSPECT);
}

/* The slow flows of which every part has been fast with others. */
static void report_unexplained(struct link_tester *tester)
{
	g_autoptr(GArray) misses = g_array_new(false, false, sizeof(struct miss));
	g_autoptr(GHashTable) confirmed = g_hash_table_new(NULL, NULL);
	uint32_t suspects[MAX_PARTS];
	unsigned collisions = 0, untried = 0;

	for (guint i = tester->slow_flows->len; i--;) {
		const struct flow_record *record = slow_flow_at(tester, i);
		void *pair = pair_key(record->route.from, record->route.to);

		if (record->is_refuted) {
			collisions += !record->is_alone;
		} else if (slow_flow_suspects(tester, record, suspects)) {
			continue;
		} else if (record->is_alone) {
			g_array_append_vals(misses, &record->miss, 1);
			g_hash_table_add(confirmed, pair);
		} else {
			untried += !g_hash_table_contains(confirmed, pair);
		}
	}
	report_slow_pairs(tester->prober, misses, true);
	report_collisions(tester->prober, collisions, misses->len ? 0 : untried);
	if (misses->len || !collisions)
		report_untried(tester->prober, untried);
}

/*
 * A full link excuses a slow flow, but not a host that was expected to do more than its own link
 * can.
 */
static void report_if_capped(struct link_tester *tester, uint32_t endpoint)
{
	struct prober *prober = tester->prober;
	uint32_t port = port_of_endpoint(tester->finder, endpoint);
	double expected = prober->options->expect_gbps, best = tester->parts[port].best_gbps;
	double limit = expected * prober->rules->pass_percent / 100;

	if (!tester->parts[port].has_passed || best >= limit ||
	    channel_usable_gbps(prober->fabric, port, 0) >= limit)
		return;

	struct finding *finding =
		finding_add(prober->findings, CHECK_SLOW_HOST, SEVERITY_ERROR,
			    "sends at %s Gb/s, and its link cannot carry the expected %s",
			    figure_label(best).text, figure_label(expected).text);

	finding_add_endpoint(finding, prober, endpoint);
	finding_add_figure(finding, "gbps", best);
	finding_add_figure(finding, "pass_mark_gbps", limit);
	finding_set_plural(finding, "have links that cannot carry the expected %s Gb/s",
			   figure_label(expected).text);
	finding_set_action(finding, "see the link's rate with 'ibvet scan', or correct --expect");
}

void report_causes(struct link_tester *tester, uint8_t *statuses)
{
	struct prober *prober = tester->prober;
	g_autoptr(GArray) causes = causes_of(tester);
	g_autofree struct host_misses *hosts =
		g_new0(struct host_misses, prober->endpoint_states->len + 1);
	struct cause_reporter reporter = { tester, prober->fabric, causes, statuses };

	for (guint i = 0; i < causes->len; i++) {
		const struct cause *cause = cause_at(causes, i);

		if (!cause->count)
			continue;
		if (!cause->is_confirmed)
			report_unconfirmed(&reporter, cause);
		else if (cause_host(tester, cause) != NONE)
			note_host(&reporter, cause, hosts);
		else
			report_cables(&reporter, cause);
	}
	for_each_endpoint(prober->probing, endpoint)
		report_slow_host(prober, endpoint, &hosts[endpoint]);
	for_each_endpoint(prober->probing, endpoint)
		report_if_capped(tester, endpoint);
	report_unexplained(tester);
}
