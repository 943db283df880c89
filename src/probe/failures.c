#include "probe/failures.h"

#include "probe/repeats.h"

enum {
	RETEST_PARTNERS = 2
};

/* By endpoint. */
struct retest_history {
	bool is_suspect, works;
	unsigned failed_retests;
	uint32_t last_partner;
};

struct failure_search {
	struct prober *prober;
	const struct traffic *traffic;
	uint32_t group; /* see group_of() */
	struct retest_history *histories;
	GArray *partners; /* those that are known to work come first */
	guint next_partner;
};

static bool is_undiagnosed(const struct prober *prober, const struct flow *flow)
{
	return flow->failure && is_testable(prober, flow->from) && is_testable(prober, flow->to);
}

/* Endpoints of one group should reach each other: those of one rail, or of the known subnet. */
static uint32_t group_of(const struct prober *prober, uint32_t endpoint)
{
	return endpoint_state_at(prober, endpoint)->is_cabled
		       ? NONE
		       : endpoint_at(prober->probing, endpoint)->rail;
}

static bool is_searched(const struct failure_search *search, const struct flow *flow)
{
	return is_undiagnosed(search->prober, flow) &&
	       group_of(search->prober, flow->from) == search->group;
}

static void find_partners(struct failure_search *search)
{
	const struct prober *prober = search->prober;

	for (int works = 1; works >= 0 && search->partners->len < RETEST_PARTNERS; works--)
		for_each_endpoint(prober->probing, endpoint) {
			const struct retest_history *history = &search->histories[endpoint];

			if (history->works == works && !history->is_suspect &&
			    is_testable(prober, endpoint) &&
			    group_of(prober, endpoint) == search->group)
				g_array_append_val(search->partners, endpoint);
		}
}

static uint32_t next_partner(struct failure_search *search, uint32_t suspect)
{
	uint32_t partner = NONE;

	for (int tries = 0; tries < 2; tries++) {
		partner = g_array_index(search->partners, uint32_t,
					search->next_partner++ % search->partners->len);
		if (!search->histories[suspect].failed_retests ||
		    partner != search->histories[suspect].last_partner)
			break;
	}
	return search->histories[suspect].last_partner = partner;
}

static void run_retests(struct failure_search *search, GArray *retests)
{
	round_run(search->prober, search->traffic, retests, true);
	for (guint i = 0; i < retests->len; i++) {
		const struct flow *retest = flow_at(retests, i);
		struct retest_history *from = &search->histories[retest->from];
		struct retest_history *to = &search->histories[retest->to];

		if (flow_succeeded(search->prober, retest))
			from->works = to->works = true;
		else if (is_undiagnosed(search->prober, retest))
			(from->is_suspect ? from : to)->failed_retests++;
	}
	g_array_set_size(retests, 0);
}

/* A suspect sends or receives as it did before, and no partner is in two flows at once. */
static void try_suspects(struct failure_search *search, const GArray *flows, unsigned attempt)
{
	g_autoptr(GArray) retests = flows_new();

	for (guint end = 0; end < 2 * flows->len; end++) {
		const struct flow *flow = flow_at(flows, end / 2);
		uint32_t suspect = end % 2 ? flow->to : flow->from;
		const struct retest_history *history = &search->histories[suspect];

		if (!is_searched(search, flow) || history->works ||
		    history->failed_retests != attempt)
			continue;

		uint32_t partner = next_partner(search, suspect);

		flows_add(retests, end % 2 ? partner : suspect, end % 2 ? suspect : partner, 0);
		if (retests->len >= MAX(search->partners->len / 2, 1))
			run_retests(search, retests);
	}
	if (retests->len)
		run_retests(search, retests);
}

static bool blame_end(struct failure_search *search, const struct flow *flow, uint32_t suspect)
{
	struct prober *prober = search->prober;
	const struct retest_history *history = &search->histories[suspect];

	if (endpoint_state_at(prober, suspect)->has_failed)
		return true;
	if (history->works || !history->failed_retests ||
	    !search->histories[history->last_partner].works)
		return false;

	struct finding *finding =
		report_failure(prober, flow->failure, "fails with every partner: ");

	finding_add_endpoint(finding, prober, suspect);
	finding_add_text(finding, "host", endpoint_at(prober->probing, suspect)->host);
	finding_set_plural(finding, "fail with every partner: %s", flow->failure->message);
	endpoint_state_at(prober, suspect)->has_failed = true;
	return true;
}

static void blame_pair(struct prober *prober, const struct flow *flow)
{
	g_autofree char *context =
		g_strdup_printf("from %s to %s: ", endpoint_name(prober, flow->from),
				endpoint_name(prober, flow->to));

	if (!g_hash_table_add(prober->broken_pairs, pair_key(flow->from, flow->to)))
		return;

	struct finding *finding = report_failure(prober, flow->failure, context);

	finding_add_endpoint(finding, prober, flow->from);
	finding_add_endpoint(finding, prober, flow->to);
	finding_set_plural(finding, "cannot reach a partner: %s", flow->failure->message);
}

/* With several pairs failing and none working, more rounds would only wait for more timeouts. */
static void abandon_group(struct prober *prober, uint32_t group)
{
	for_each_endpoint(prober->probing, endpoint)
		if (group_of(prober, endpoint) == group)
			endpoint_state_at(prober, endpoint)->has_failed = true;
}

static void diagnose_group(struct prober *prober, const struct traffic *traffic,
			   const GArray *flows, uint32_t group)
{
	g_autofree struct retest_history *histories =
		g_new0(struct retest_history, prober->endpoint_states->len);
	g_autoptr(GArray) partners = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GPtrArray) failed = g_ptr_array_new();
	struct failure_search search = { prober, traffic, group, histories, partners, 0 };
	bool any_works = false;

	for (guint i = 0; i < flows->len; i++) {
		struct flow *flow = flow_at(flows, i);

		if (flow_succeeded(prober, flow))
			histories[flow->from].works = histories[flow->to].works = true;
		if (is_searched(&search, flow)) {
			histories[flow->from].is_suspect = histories[flow->to].is_suspect = true;
			g_ptr_array_add(failed, flow);
		}
	}
	find_partners(&search);
	for (unsigned attempt = 0; attempt < MIN(RETEST_PARTNERS, partners->len); attempt++)
		try_suspects(&search, flows, attempt);
	for (guint i = 0; i < failed->len; i++) {
		const struct flow *flow = failed->pdata[i];
		bool from_is_blamed = blame_end(&search, flow, flow->from);

		if (!blame_end(&search, flow, flow->to) && !from_is_blamed &&
		    is_undiagnosed(prober, flow))
			blame_pair(prober, flow);
	}
	for_each_endpoint(prober->probing, endpoint)
		any_works |= histories[endpoint].works && group_of(prober, endpoint) == group;
	if (!any_works && failed->len > RETEST_PARTNERS)
		abandon_group(prober, group);
}

void diagnose_failures(struct prober *prober, const struct traffic *traffic, const GArray *flows)
{
	g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < flows->len; i++) {
		uint32_t group = group_of(prober, flow_at(flows, i)->from);

		if (is_undiagnosed(prober, flow_at(flows, i)) &&
		    g_hash_table_add(groups, GUINT_TO_POINTER(group)))
			diagnose_group(prober, traffic, flows, group);
	}
}

static uint32_t conclude_retest(struct prober *prober, const struct traffic *traffic,
				const GArray *flows)
{
	diagnose_failures(prober, traffic, flows);
	return flow_succeeded(prober, flow_at(flows, 0)) ? flow_at(flows, 0)->measurement : NONE;
}

uint32_t retest_alone(struct prober *prober, const struct traffic *traffic, struct flow flow)
{
	g_autoptr(GArray) flows = g_array_append_val(flows_new(), flow);

	round_run(prober, traffic, flows, true);
	return conclude_retest(prober, traffic, flows);
}

uint32_t retest_until_clear(struct pass_marks *marks, const struct traffic *traffic,
			    struct flow flow)
{
	g_autoptr(GArray) flows = g_array_append_val(flows_new(), flow);

	round_run_until_clear(marks->prober, traffic, flows, true, score_by_marks, marks);
	return conclude_retest(marks->prober, traffic, flows);
}
