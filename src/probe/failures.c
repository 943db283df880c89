#include "probe/failures.h"

enum {
	WITNESSES = 2
};

/* By endpoint. */
struct standing {
	bool is_suspect, works;
	unsigned strikes;
	uint32_t last_witness;
};

struct failure_search {
	struct prober *prober;
	const struct traffic *traffic;
	struct standing *standings;
	GArray *witnesses; /* those that are known to work come first */
	guint next_witness;
};

static bool is_unsettled(const struct prober *prober, const struct flow *flow)
{
	return flow->failure && is_in_play(prober, flow->from) && is_in_play(prober, flow->to);
}

static void find_witnesses(struct failure_search *inquiry, unsigned rail)
{
	const struct prober *prober = inquiry->prober;

	for (int works = 1; works >= 0 && inquiry->witnesses->len < WITNESSES; works--)
		for_each_endpoint(prober->probing, endpoint) {
			const struct standing *standing = &inquiry->standings[endpoint];

			if (standing->works == works && !standing->is_suspect &&
			    is_in_play(prober, endpoint) &&
			    endpoint_at(prober->probing, endpoint)->rail == rail)
				g_array_append_val(inquiry->witnesses, endpoint);
		}
}

static uint32_t next_witness(struct failure_search *inquiry, uint32_t suspect)
{
	uint32_t witness = NONE;

	for (int tries = 0; tries < 2; tries++) {
		witness = g_array_index(inquiry->witnesses, uint32_t,
					inquiry->next_witness++ % inquiry->witnesses->len);
		if (!inquiry->standings[suspect].strikes ||
		    witness != inquiry->standings[suspect].last_witness)
			break;
	}
	return inquiry->standings[suspect].last_witness = witness;
}

static void hear(struct failure_search *inquiry, GArray *trials)
{
	round_run(inquiry->prober, inquiry->traffic, trials, true);
	for (guint i = 0; i < trials->len; i++) {
		const struct flow *trial = flow_at(trials, i);
		struct standing *from = &inquiry->standings[trial->from];
		struct standing *to = &inquiry->standings[trial->to];

		if (flow_succeeded(inquiry->prober, trial))
			from->works = to->works = true;
		else if (is_unsettled(inquiry->prober, trial))
			(from->is_suspect ? from : to)->strikes++;
	}
	g_array_set_size(trials, 0);
}

/* Each suspect keeps its role, and no witness has two partners at once. */
static void try_suspects(struct failure_search *inquiry, const GArray *flows, unsigned attempt)
{
	g_autoptr(GArray) trials = flows_new();

	for (guint end = 0; end < 2 * flows->len; end++) {
		const struct flow *flow = flow_at(flows, end / 2);
		uint32_t suspect = end % 2 ? flow->to : flow->from;
		const struct standing *standing = &inquiry->standings[suspect];

		if (!is_unsettled(inquiry->prober, flow) || standing->works ||
		    standing->strikes != attempt)
			continue;

		uint32_t witness = next_witness(inquiry, suspect);

		flows_add(trials, end % 2 ? witness : suspect, end % 2 ? suspect : witness, 0);
		if (trials->len >= MAX(inquiry->witnesses->len / 2, 1))
			hear(inquiry, trials);
	}
	if (trials->len)
		hear(inquiry, trials);
}

static bool blame_end(struct failure_search *inquiry, const struct flow *flow, uint32_t suspect)
{
	struct prober *prober = inquiry->prober;
	const struct standing *standing = &inquiry->standings[suspect];

	if (station_at(prober, suspect)->has_failed)
		return true;
	if (standing->works || !standing->strikes ||
	    !inquiry->standings[standing->last_witness].works)
		return false;

	struct finding *finding =
		report_failure(prober, flow->failure, "fails with every partner: ");

	finding_add_endpoint(finding, prober, suspect);
	finding_add_text(finding, "host", endpoint_at(prober->probing, suspect)->host);
	finding_set_plural(finding, "fail with every partner: %s", flow->failure->message);
	station_at(prober, suspect)->has_failed = true;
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
static void abandon_rail(struct prober *prober, unsigned rail)
{
	for_each_endpoint(prober->probing, endpoint)
		if (endpoint_at(prober->probing, endpoint)->rail == rail)
			station_at(prober, endpoint)->has_failed = true;
}

void settle_failures(struct prober *prober, const struct traffic *traffic, const GArray *flows)
{
	g_autofree struct standing *standings = g_new0(struct standing, prober->stations->len);
	g_autoptr(GArray) witnesses = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GPtrArray) failed = g_ptr_array_new();
	struct failure_search inquiry = { prober, traffic, standings, witnesses, 0 };
	bool any_works = false;

	for (guint i = 0; i < flows->len; i++) {
		struct flow *flow = flow_at(flows, i);

		if (flow_succeeded(prober, flow))
			standings[flow->from].works = standings[flow->to].works = true;
		if (is_unsettled(prober, flow)) {
			standings[flow->from].is_suspect = standings[flow->to].is_suspect = true;
			g_ptr_array_add(failed, flow);
		}
	}
	if (!failed->len)
		return;

	unsigned rail = endpoint_at(prober->probing, flow_at(flows, 0)->from)->rail;

	find_witnesses(&inquiry, rail);
	for (unsigned attempt = 0; attempt < MIN(WITNESSES, witnesses->len); attempt++)
		try_suspects(&inquiry, flows, attempt);
	for (guint i = 0; i < failed->len; i++) {
		const struct flow *flow = failed->pdata[i];
		bool from_is_blamed = blame_end(&inquiry, flow, flow->from);

		if (!blame_end(&inquiry, flow, flow->to) && !from_is_blamed &&
		    is_unsettled(prober, flow))
			blame_pair(prober, flow);
	}
	for_each_endpoint(prober->probing, endpoint)
		any_works |= standings[endpoint].works;
	if (!any_works && failed->len > WITNESSES)
		abandon_rail(prober, rail);
}

uint32_t retest_alone(struct prober *prober, const struct traffic *traffic, struct flow flow)
{
	g_autoptr(GArray) flows = flows_new();

	flows_add(flows, flow.from, flow.to, flow.hops)->path_bits = flow.path_bits;
	round_run(prober, traffic, flows, true);
	settle_failures(prober, traffic, flows);
	return flow_succeeded(prober, flow_at(flows, 0)) ? flow_at(flows, 0)->measurement : NONE;
}
