#include "probe/all_rails.h"

#include "base/each.h"
#include "probe/failures.h"
#include "probe/kinds.h"
#include "probe/loopback.h"
#include "probe/paths.h"
#include "probe/pattern.h"
#include "probe/repeats.h"
#include "probe/slowness.h"

enum rails_side {
	ALL_SEND,
	ALL_RECEIVE,
	ALL_SIDES
};

/* A host with several rails. */
struct rail_host {
	GArray *endpoints;
	double gbps; /* what they allow together */
	uint32_t leaf; /* the lowest of theirs */
	bool was_tested[ALL_SIDES], was_fast[ALL_SIDES];
};

/* The flows from one host to another, one on each rail. */
struct bundle {
	struct rail_host *from, *to;
	uint32_t first, end; /* its measurements */
};

struct rails_test {
	struct prober *prober;
	const struct traffic *traffic;
	GPtrArray *hosts;
	GArray *bundles;
	struct packer packer;
	struct pass_marks marks;
};

static void rail_host_free(void *host)
{
	g_array_unref(((struct rail_host *)host)->endpoints);
	g_free(host);
}

/* Like hosts of the same leaves follow each other. */
static int compare_hosts(const void *left, const void *right)
{
	const struct rail_host *a = *(struct rail_host *const *)left;
	const struct rail_host *b = *(struct rail_host *const *)right;

	return COMPARE(a->gbps, b->gbps) ?: COMPARE(a->leaf, b->leaf);
}

static GPtrArray *list_hosts(const struct prober *prober)
{
	g_autofree struct rail_host **by_first =
		g_new0(struct rail_host *, prober->endpoint_states->len + 1);
	GPtrArray *hosts = g_ptr_array_new_with_free_func(rail_host_free);

	for_each_endpoint(prober->probing, endpoint) {
		struct rail_host **host = &by_first[endpoint_state_at(prober, endpoint)->host];

		if (!*host) {
			*host = g_memdup2(&(struct rail_host){ members_new(), .leaf = NONE },
					  sizeof(**host));
			g_ptr_array_add(hosts, *host);
		}
		(*host)->gbps += endpoint_at(prober->probing, endpoint)->link_gbps;
		(*host)->leaf = MIN((*host)->leaf, leaf_of(prober, endpoint));
		if (is_testable(prober, endpoint) && !is_slow_endpoint(prober, endpoint))
			g_array_append_val((*host)->endpoints, endpoint);
	}
	for (guint i = hosts->len; i--;)
		if (((struct rail_host *)hosts->pdata[i])->endpoints->len < 2)
			g_ptr_array_remove_index(hosts, i);
	g_ptr_array_sort(hosts, compare_hosts);
	return hosts;
}

unsigned all_rails_rounds(const struct prober *prober)
{
	g_autoptr(GPtrArray) hosts = list_hosts(prober);

	return ALL_SIDES * pattern_rounds(PATTERN_RING, hosts->len);
}

/* How well two endpoints suit each other: the higher the better, and 0 for not at all. */
static unsigned affinity_of(const struct prober *prober, uint32_t a, uint32_t b)
{
	const struct endpoint *from = endpoint_at(prober->probing, a);
	const struct endpoint *to = endpoint_at(prober->probing, b);

	if (from->rail != to->rail || crosses_slow_part(prober, a, b) ||
	    g_hash_table_contains(prober->slow_pairs, pair_key(a, b)))
		return 0;
	return 1 + (from->device == to->device) + 2 * (leaf_of(prober, a) == leaf_of(prober, b));
}

enum {
	BEST_AFFINITY = 4
};

/* Returns what its kind reached apart, or its share of a slot with other ports; or infinity. */
static float most_gbps(const struct prober *prober, const struct rail_host *host, uint32_t endpoint)
{
	const struct endpoint_state *state = endpoint_state_at(prober, endpoint);
	double gbps = pcie_usable_gbps(endpoint_at(prober->probing, endpoint));
	double level =
		state->level_gbps * prober->rules->median_percent / prober->rules->pass_percent;
	unsigned ports = 0;

	for (guint i = 0; state->slot && i < host->endpoints->len; i++)
		ports += endpoint_state_at(prober, member_at(host->endpoints, i))->slot ==
			 state->slot;
	return (float)fmin(ports > 1 && gbps > 0 ? gbps / ports : INFINITY, level ?: INFINITY);
}

static void add_flow(struct rails_test *test, const struct bundle *bundle, uint32_t from,
		     uint32_t to, GArray *flows)
{
	if (!packer_add(&test->packer, from, to, false, flows))
		return;

	struct flow *flow = flow_at(flows, flows->len - 1);

	flow->uses_all_rails = true;
	flow->hosts_gbps = fminf(most_gbps(test->prober, bundle->from, from),
				 most_gbps(test->prober, bundle->to, to));
}

/* A rail whose route is taken in this round is left out. */
static void add_bundle(struct rails_test *test, const struct bundle *bundle, GArray *flows)
{
	const GArray *senders = bundle->from->endpoints, *receivers = bundle->to->endpoints;

	for (unsigned affinity = BEST_AFFINITY; affinity; affinity--)
		for (guint i = 0; i < senders->len * receivers->len; i++) {
			uint32_t from = member_at(senders, i / receivers->len);
			uint32_t to = member_at(receivers, i % receivers->len);

			if (affinity_of(test->prober, from, to) == affinity)
				add_flow(test, bundle, from, to, flows);
		}
}

/* Runs the bundles in one round, and notes their measurements. */
static void run_bundles(struct rails_test *test, struct bundle *bundles, guint count,
			bool is_retest)
{
	g_autoptr(GArray) flows = flows_new();
	g_autofree guint *ends = g_new0(guint, count + 1);

	packer_next_round(&test->packer);
	for (guint i = 0; i < count; i++) {
		add_bundle(test, &bundles[i], flows);
		ends[i] = flows->len;
	}

	uint32_t next = test->prober->probing->measurements->len;

	round_run_until_clear(test->prober, test->traffic, flows, is_retest, score_by_marks,
			      &test->marks);
	for (guint i = 0, flow = 0; i < count; i++) {
		for (bundles[i].first = next; flow < ends[i]; flow++)
			next += flow_at(flows, flow)->measurement != NONE;
		bundles[i].end = next;
	}
	diagnose_failures(test->prober, test->traffic, flows);
}

static struct bundle *bundle_at(const struct rails_test *test, guint index)
{
	return &g_array_index(test->bundles, struct bundle, index);
}

/* Each host has two partners, so that it can be told from them. */
static void run_ring(struct rails_test *test)
{
	void **hosts = test->hosts->pdata;

	for (unsigned step = 0; step < ALL_SIDES * pattern_rounds(PATTERN_RING, test->hosts->len);
	     step++) {
		g_autoptr(GArray) pairs = pattern_pairs(PATTERN_RING, test->hosts->len, step / 2);
		guint first = test->bundles->len;

		for (guint i = 0; i < pairs->len; i++) {
			struct pair pair = g_array_index(pairs, struct pair, i);
			struct bundle bundle = { .from = hosts[step % 2 ? pair.b : pair.a],
						 .to = hosts[step % 2 ? pair.a : pair.b] };

			g_array_append_val(test->bundles, bundle);
		}
		run_bundles(test, bundle_at(test, first), pairs->len, false);
	}
}

/* Marks the bundle's measurements. Returns the worst miss, which has no figure if there is none. */
static struct miss judge_bundle(struct rails_test *test, const struct bundle *bundle)
{
	struct miss worst = { 0 };
	unsigned rails = 0;

	for (uint32_t index = bundle->first; index < bundle->end; index++) {
		struct measurement *measurement = measurement_at(test->prober->probing, index);
		struct pass_mark mark = mark_for(&test->marks, measurement);

		rails += has_figure(measurement);
		if (has_figure(measurement) && apply_mark(measurement, mark) &&
		    (!has_figure(&worst.measurement) ||
		     score_of(measurement, mark) < score_of(&worst.measurement, worst.mark)))
			worst = (struct miss){ *measurement, mark };
	}
	bundle->from->was_tested[ALL_SEND] |= rails > 1;
	bundle->to->was_tested[ALL_RECEIVE] |= rails > 1;
	if (rails > 1 && !has_figure(&worst.measurement))
		bundle->from->was_fast[ALL_SEND] = bundle->to->was_fast[ALL_RECEIVE] = true;
	return worst;
}

static void report_common_loss(struct rails_test *test, const struct measurement *typical)
{
	struct prober *prober = test->prober;
	bool may_be_design =
		!(prober->options->expect_gbps > 0) &&
		typical->figure >= typical->usable_gbps * prober->rules->all_rails_percent / 100;
	struct finding *finding =
		finding_add(prober->findings, CHECK_SLOW_GROUP,
			    may_be_design ? SEVERITY_INFO : SEVERITY_WARNING,
			    "with all their rails at once, these %s hosts reach only %s Gb/s on "
			    "each, of a usable %s",
			    count_label(test->hosts->len).text, figure_label(typical->figure).text,
			    figure_label(typical->usable_gbps).text);

	for_each_item(struct rail_host, test->hosts, host)
		finding_add_endpoint(finding, prober, member_at(host->endpoints, 0));
	finding_add_text(finding, "test", test_kinds[typical->test].name);
	finding_add_text(finding, "load", "all rails");
	finding_add_figure(finding, "gbps", typical->figure);
	finding_set_action(
		finding,
		"see whether the PCIe switches and the memory of this type of host are built to "
		"feed all its adapters%s",
		may_be_design ? "" : "; if not, lower [probe] all_rails_percent in the rules");
}

/* Returns the worst figure of a host that sends to itself on all rails. */
static double worst_loopback(const struct rails_test *test, const struct rail_host *host,
			     const GArray *flows, guint *next)
{
	double worst = INFINITY;

	for (guint i = 0; i < host->endpoints->len; i++)
		worst = fmin(worst, figure_of_flow(test->prober, flow_at(flows, (*next)++)));
	return worst;
}

/*
 * All bundles are slow alike too if each has one slow host in it. Then the others are faster with
 * themselves, and count as fast. Returns the lowest figure of those, or 0 if the hosts agree.
 */
static double find_hosts_that_lose_less(struct rails_test *test, double typical)
{
	struct prober *prober = test->prober;
	g_autoptr(GArray) endpoints = members_new();
	g_autoptr(GPtrArray) faster = g_ptr_array_new();
	double lowest = INFINITY;
	bool any_is_alike = false;
	guint next = 0;

	if (!prober_may_retest(prober))
		return 0;
	for_each_item(struct rail_host, test->hosts, host)
		g_array_append_vals(endpoints, host->endpoints->data, host->endpoints->len);

	g_autoptr(GArray) flows = run_loopbacks(prober, test->traffic, endpoints, true);

	for_each_item(struct rail_host, test->hosts, host) {
		double worst = worst_loopback(test, host, flows, &next);

		any_is_alike |= are_alike(prober, worst, typical);
		if (!is_clearly_above(prober, worst, typical))
			continue;
		g_ptr_array_add(faster, host);
		lowest = fmin(lowest, worst);
	}
	if (!any_is_alike || !faster->len)
		return 0;
	for_each_item(struct rail_host, faster, host)
		host->was_fast[ALL_SEND] = host->was_fast[ALL_RECEIVE] = true;
	return lowest;
}

/* What all hosts lose alike may be by design, so they are then judged by each other. */
static void allow_for_common_loss(void *key, void *value, void *context)
{
	struct rails_test *test = context;
	struct pair_kind *kind = value;
	struct measurement typical = *typical_of_kind(test->prober, kind);
	double limit = marks_absolute(&test->marks, typical.usable_gbps, 0).limit;
	bool is_slow = typical.figure <
		       marks_absolute(&test->marks, typical.usable_gbps, typical.tries).limit;
	double level = is_slow ? find_hosts_that_lose_less(test, typical.figure) : 0;

	if (is_slow && !level)
		report_common_loss(test, &typical);
	level = level ?: typical.figure;
	if (level * test->prober->rules->median_percent / 100 < limit)
		kind->level_gbps = level;
}

/* Returns the nearest host in the list that was fast on that side. Start `*step` at 0. */
static struct rail_host *next_partner(const struct rails_test *test, guint suspect,
				      enum rails_side side, guint *step)
{
	while (++*step < 2 * test->hosts->len) {
		guint index = *step % 2 ? suspect + (*step + 1) / 2 : suspect - *step / 2;

		if (index < test->hosts->len &&
		    ((struct rail_host *)test->hosts->pdata[index])->was_fast[side])
			return test->hosts->pdata[index];
	}
	return NULL;
}

enum {
	RAILS_PARTNERS = 2
};

/* Returns the miss of a side that is slow alone with fast partners; `bundle` is the last tried. */
static struct miss confirm_side(struct rails_test *test, guint index, enum rails_side side,
				struct bundle *bundle)
{
	struct rail_host *host = test->hosts->pdata[index], *partner;
	struct miss miss = { 0 };
	guint step = 0;

	for (int i = 0;
	     i < RAILS_PARTNERS && host->was_tested[side] && !host->was_fast[side] &&
	     (partner = next_partner(test, index, !side, &step)) && prober_may_retest(test->prober);
	     i++) {
		*bundle = (struct bundle){ .from = side == ALL_SEND ? host : partner,
					   .to = side == ALL_SEND ? partner : host };
		run_bundles(test, bundle, 1, true);
		miss = judge_bundle(test, bundle);
	}
	return miss;
}

static void report_host(struct rails_test *test, const struct miss *misses,
			const struct bundle *bundle, enum rails_side side)
{
	struct prober *prober = test->prober;
	bool is_both = side == ALL_SEND && has_figure(&misses[ALL_RECEIVE].measurement);
	const struct measurement *worst = &misses[side].measurement;
	const char *host =
		endpoint_at(prober->probing, side == ALL_SEND ? worst->from : worst->to)->host;
	g_autofree char *what = g_strdup_printf("each of its rails is fast alone, but with %u at "
						"once it %s at as little as %s on one",
						bundle->end - bundle->first,
						is_both		   ? "sends and receives"
						: side == ALL_SEND ? "sends"
								   : "receives",
						figure_with_unit(worst->test, worst->figure).text);
	struct finding *finding = add_miss(prober, CHECK_SLOW_HOST, &misses[side], what);

	for (uint32_t index = bundle->first; index < bundle->end; index++) {
		const struct measurement *measurement = measurement_at(prober->probing, index);

		if (measurement->status == MEASUREMENT_SLOW)
			finding_add_endpoint(finding, prober,
					     side == ALL_SEND ? measurement->from
							      : measurement->to);
	}
	finding_add_text(finding, "direction",
			 is_both	    ? "both"
			 : side == ALL_SEND ? "send"
					    : "receive");
	name_host_in(finding, host);
	finding_add_text(finding, "load", "all rails");
	finding_set_action(finding,
			   "leave the cables alone: on %s, check the links above the PCIe switches "
			   "that these adapters share, ACS and the IOMMU, and that all memory "
			   "channels are in use",
			   host);
}

static void judge_hosts(struct rails_test *test)
{
	unsigned untried = 0;

	for (guint i = 0; i < test->hosts->len; i++) {
		const struct rail_host *host = test->hosts->pdata[i];
		struct miss misses[ALL_SIDES];
		struct bundle bundles[ALL_SIDES];

		for (enum rails_side side = 0; side < ALL_SIDES; side++) {
			misses[side] = confirm_side(test, i, side, &bundles[side]);
			untried += host->was_tested[side] && !host->was_fast[side] &&
				   !has_figure(&misses[side].measurement);
		}

		enum rails_side side =
			has_figure(&misses[ALL_SEND].measurement) ? ALL_SEND : ALL_RECEIVE;

		if (has_figure(&misses[side].measurement))
			report_host(test, misses, &bundles[side], side);
	}
	report_untried(test->prober, untried);
}

/* Between two hosts that are fast with others, a miss comes from a link that the flows shared. */
static void set_collisions_aside(struct rails_test *test, const struct bundle *bundle)
{
	for (uint32_t index = bundle->first; index < bundle->end; index++) {
		struct measurement *measurement = measurement_at(test->prober->probing, index);

		if (measurement->status == MEASUREMENT_SLOW && bundle->from->was_fast[ALL_SEND] &&
		    bundle->to->was_fast[ALL_RECEIVE])
			set_shared(measurement);
	}
}

void test_all_rails(struct prober *prober, const struct traffic *traffic)
{
	g_autoptr(GPtrArray) hosts = list_hosts(prober);
	g_autoptr(GArray) bundles = g_array_new(false, false, sizeof(struct bundle));
	uint32_t first = prober->probing->measurements->len;
	struct rails_test test = {
		prober, traffic, hosts, bundles, packer_new(prober), marks_new(prober, first, first)
	};

	prober_begin(prober, "all rails at once", all_rails_rounds(prober));
	run_ring(&test);
	marks_clear(&test.marks);
	test.marks = marks_new(prober, first, prober->probing->measurements->len);
	g_hash_table_foreach(test.marks.kinds, allow_for_common_loss, &test);
	for (guint i = 0; i < bundles->len; i++)
		judge_bundle(&test, bundle_at(&test, i));
	prober_begin(prober, "retesting suspects alone", 0);
	judge_hosts(&test);
	for (guint i = 0; i < bundles->len; i++)
		set_collisions_aside(&test, bundle_at(&test, i));
	marks_clear(&test.marks);
	packer_clear(&test.packer);
}
