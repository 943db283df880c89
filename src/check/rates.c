/* Each link's width and speed against the spec, its own ends, and links of its kind. */
#include "check/check.h"

#include "fabric/names.h"

enum {
	MAX_LANES = 12,
	MAJORITY_PERCENT = 90
};

/* The links between two kinds of device. */
struct link_kind {
	uint64_t key; /* first, for g_int64_hash */
	unsigned links;
	unsigned at_rate[MAX_LANES + 1][SPEED_COUNT];
	struct rate usual;
};

struct expectation {
	struct rate rate;
	enum severity severity;
	const char *source; /* for the evidence */
	char lead[80]; /* what comes before the rate in the message */
};

static uint32_t device_key(const struct node *node)
{
	/* Some dumps have no device IDs, but an unmanaged switch's description names its chip. */
	uint32_t model = !node->device_id && node->type == NODE_SWITCH &&
					 is_factory_description(node->description)
				 ? g_str_hash(node->description)
				 : node->vendor_id << 16 ^ node->device_id;

	return (uint32_t)node->type << 28 | (model & 0x0fffffff);
}

static uint64_t kind_key(const struct fabric *fabric, uint32_t port)
{
	uint64_t a = device_key(node_of(fabric, port));
	uint64_t b = device_key(node_of(fabric, peer_of(fabric, port)));

	/* A chassis's inner links say nothing of what its cables should run at. */
	return (uint64_t)link_is_internal(fabric, port) << 63 ^ MIN(a, b) << 32 ^ MAX(a, b);
}

static bool is_judged(const struct fabric *fabric, uint32_t port)
{
	return node_of(fabric, peer_of(fabric, port))->type != NODE_AGGREGATION;
}

static unsigned links_at(const struct link_kind *kind, struct rate rate)
{
	return kind->at_rate[rate.lanes][rate.speed];
}

static GHashTable *survey_kinds(const struct fabric *fabric)
{
	GHashTable *kinds = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	for_each_link(fabric, port) {
		struct rate rate = link_rate(fabric, port);
		uint64_t key = kind_key(fabric, port);
		struct link_kind *kind = g_hash_table_lookup(kinds, &key);

		if (!kind) {
			kind = g_new0(struct link_kind, 1);
			kind->key = key;
			g_hash_table_add(kinds, kind);
		}
		if (!rate.lanes || !rate.speed)
			continue;
		kind->links++;
		kind->at_rate[rate.lanes][rate.speed]++;

		int order = COMPARE(links_at(kind, rate), links_at(kind, kind->usual));

		if (order > 0 || (!order && rate_gbps(rate) > rate_gbps(kind->usual)))
			kind->usual = rate;
	}
	return kinds;
}

static void report(const struct fabric *fabric, uint32_t port, enum check_id check,
		   const struct expectation *expected, GPtrArray *findings)
{
	struct label (*label)(struct rate) = check == CHECK_LINK_WIDTH ? width_label : speed_label;
	struct rate actual = link_rate(fabric, port);
	struct label have = label(actual), want = label(expected->rate);
	struct rate best = rate_best_common(port_at(fabric, port)->enabled,
					    port_at(fabric, peer_of(fabric, port))->enabled);
	bool capped = check == CHECK_LINK_WIDTH ? best.lanes && best.lanes < expected->rate.lanes
						: best.speed && best.speed < expected->rate.speed;
	struct finding *finding =
		finding_add(findings, check, expected->severity, "runs at %s; %s %s", have.text,
			    expected->lead, want.text);

	finding_set_plural(finding, "run at %s; %s %s", have.text, expected->lead, want.text);
	if (expected->severity == SEVERITY_INFO)
		finding_set_action(finding, "nothing, if that is the design");
	else if (capped)
		finding_set_action(
			finding,
			"one end does not enable %s: check the ports' settings, and that "
			"both devices and the cable are made for it",
			want.text);
	else if (link_is_internal(fabric, port))
		finding_set_action(finding,
				   "this link is inside the chassis: reseat the two boards");
	finding_add_text(finding, "actual", have.text);
	finding_add_text(finding, "expected", want.text);
	finding_add_text(finding, "source", expected->source);
	finding_add_link(finding, fabric, port);
	finding->weight = -rate_gbps(actual);
}

/* Reports the parts that fall short and that no stronger source has settled. */
static void compare(const struct fabric *fabric, uint32_t port, const struct expectation *expected,
		    struct rate *settled, GPtrArray *findings)
{
	struct rate actual = link_rate(fabric, port);

	if (!settled->lanes && actual.lanes && actual.lanes < expected->rate.lanes) {
		report(fabric, port, CHECK_LINK_WIDTH, expected, findings);
		settled->lanes = expected->rate.lanes;
	}
	if (!settled->speed && actual.speed && actual.speed < expected->rate.speed) {
		report(fabric, port, CHECK_LINK_SPEED, expected, findings);
		settled->speed = expected->rate.speed;
	}
}

static void check_against_kind(const struct fabric *fabric, uint32_t port,
			       const struct link_kind *kind, struct rate *settled,
			       GPtrArray *findings)
{
	unsigned usual = links_at(kind, kind->usual);
	struct expectation expected = {
		.rate = kind->usual,
		.severity = usual * 100 >= kind->links * MAJORITY_PERCENT ? SEVERITY_WARNING
									  : SEVERITY_INFO,
		.source = "similar links",
	};

	if (usual < 2 || rate_gbps(link_rate(fabric, port)) >= rate_gbps(kind->usual))
		return;
	g_snprintf(expected.lead, sizeof(expected.lead), "%s of %s similar links run at",
		   count_label(usual).text, count_label(kind->links).text);
	compare(fabric, port, &expected, settled, findings);
}

static void check_known(const struct fabric *fabric, uint32_t port, struct rate spec,
			GPtrArray *findings)
{
	struct rate rate = link_rate(fabric, port);
	bool odd_width = !rate.lanes && rate.raw_width, odd_speed = !rate.speed && rate.raw_speed;
	bool demanded = (spec.lanes && !rate.lanes) || (spec.speed && !rate.speed);

	if (!odd_width && !odd_speed && !demanded)
		return;

	struct finding *finding = finding_add(
		findings, CHECK_LINK_UNKNOWN_RATE, demanded ? SEVERITY_WARNING : SEVERITY_INFO,
		"runs at %s, which cannot be judged", rate_label(rate).text);

	finding_set_plural(finding, "run at %s, which cannot be judged", rate_label(rate).text);
	if (!odd_width && !odd_speed)
		finding_set_action(finding, "scan again, or use a source that gives the rate");
	finding_add_text(finding, "actual", rate_label(rate).text);
	finding_add_link(finding, fabric, port);
}

static void check_rule_is_used(const struct fabric *fabric, const struct rate_rule *rule,
			       GPtrArray *findings)
{
	for_each_link(fabric, port)
		if (rate_rule_fits(rule, fabric, port))
			return;
	finding_add_text(finding_add(findings, CHECK_RULE_UNUSED, SEVERITY_WARNING,
				     "[%s] fits no link, so its rate was not checked",
				     rule->section),
			 "section", rule->section);
}

void check_rates(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;
	g_autoptr(GHashTable) kinds = survey_kinds(fabric);

	for (guint i = 0; i < run->rules->rates->len; i++)
		check_rule_is_used(fabric, &g_array_index(run->rules->rates, struct rate_rule, i),
				   findings);

	for_each_link(fabric, port) {
		if (!is_judged(fabric, port))
			continue;

		uint64_t key = kind_key(fabric, port);
		struct expectation spec = { rules_rate_for(run->rules, fabric, port),
					    SEVERITY_ERROR, "spec", "the spec is" };
		struct expectation ends = {
			rate_best_common(port_at(fabric, port)->enabled,
					 port_at(fabric, peer_of(fabric, port))->enabled),
			SEVERITY_ERROR, "both ends", "both ends enable"
		};
		const struct plan_cable *planned = planned_cable(run->plan_match, fabric, port);
		struct rate settled = { 0 };

		check_known(fabric, port, spec.rate, findings);
		compare(fabric, port, &spec, &settled, findings);
		/* A link that meets the user's spec is right, whatever else it could do. */
		settled = spec.rate;
		if (planned)
			compare(fabric, port,
				&(struct expectation){ planned->rate, SEVERITY_ERROR, "plan",
						       "the plan has" },
				&settled, findings);
		compare(fabric, port, &ends, &settled, findings);
		check_against_kind(fabric, port, g_hash_table_lookup(kinds, &key), &settled,
				   findings);
	}
}
