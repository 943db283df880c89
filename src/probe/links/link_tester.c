#include "probe/links/link_tester.h"

#include "probe/failures.h"
#include "probe/kinds.h"

#include <string.h>

enum {
	/* With fewer, one slow cable could set the median; and so few can all be retested alone. */
	FEWEST_TWO_WAY_FLOWS = 8
};

/* Counters may lag, so they need only show this share of the traffic. */
#define SHARE_THAT_MUST_SHOW 0.5

struct link_tester *link_tester_new(struct prober *prober, struct route_finder *finder,
				    struct traffic traffic)
{
	struct link_tester tester = {
		.prober = prober,
		.finder = finder,
		.shape = shape_new(prober->fabric),
		.traffic = traffic,
		.part_count = prober->fabric->ports->len + 2 * prober->endpoint_states->len,
		.slow_flows = g_array_new(false, true, sizeof(struct flow_record)),
		.rounds = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
		.marks = marks_new(prober, 0, 0),
	};

	tester.parts = g_new0(struct path_part, tester.part_count);
	return g_memdup2(&tester, sizeof(tester));
}

void link_tester_free(struct link_tester *tester)
{
	g_free(tester->parts);
	shape_free(tester->shape);
	g_array_unref(tester->slow_flows);
	g_ptr_array_unref(tester->rounds);
	marks_clear(&tester->marks);
	g_free(tester);
}

static double pass_share(const struct link_tester *tester)
{
	return tester->prober->rules->pass_percent / 100;
}

static struct flow_record record_for_route(const struct link_tester *tester,
					   const struct flow_route *route)
{
	struct flow_record record = { .route = *route, .part_count = route->length + 2 };

	record.parts[0] = host_part(tester, route->from, false);
	memcpy(record.parts + 1, route->channels, route->length * sizeof(uint32_t));
	record.parts[route->length + 1] = host_part(tester, route->to, true);
	return record;
}

static double two_way_scale_of(const struct link_tester *tester, const struct flow_record *record)
{
	return record->is_two_way ? fmin(tester->two_way_scale ?: 1, 1) : 1;
}

/* Returns the mark for a usable rate, as it holds for this flow. 0 tries give no margin. */
static struct pass_mark mark_in(const struct link_tester *tester, const struct flow_record *record,
				double usable, unsigned tries)
{
	struct pass_mark mark = marks_absolute(&tester->marks, usable, tries);
	double scale = two_way_scale_of(tester, record);

	if (mark.basis == BASIS_USABLE && scale < 1) {
		mark.limit *= scale;
		mark.reference *= scale;
		mark.basis = BASIS_MEDIAN;
	}
	return mark;
}

/* Returns the load that fills a part. A link between switches owes nothing to its hosts' kind. */
static double full_gbps(const struct link_tester *tester, const struct flow_record *record,
			uint32_t part, unsigned tries)
{
	const struct prober *prober = tester->prober;
	unsigned mtu = record->miss.measurement.mtu;

	if (!is_channel(tester, part))
		return mark_in(tester, record,
			       own_usable_gbps(prober, endpoint_of_part(tester, part), mtu), tries)
			.limit;

	double target = channel_target_gbps(tester->finder, part, mtu);

	if (!link_joins_switches(prober->fabric, part))
		return mark_in(tester, record, target, tries).limit;
	return target * pass_share(tester) * two_way_scale_of(tester, record) *
	       (1 - (tries ? noise_margin(&prober->noise, tries) : 0));
}

/* Returns the load of the flow's part at this position, divided by the load that fills the part. */
static double fullness_of(const struct link_tester *tester, const struct flow_record *record,
			  unsigned position, unsigned tries)
{
	return record->loads[position] /
	       (full_gbps(tester, record, record->parts[position], tries) ?: INFINITY);
}

/* A flow passes if it is fast, or was held back by a part that was full. */
static double score_without_margin(const struct link_tester *tester,
				   const struct flow_record *record)
{
	const struct measurement *measurement = &record->miss.measurement;
	double score = score_of(measurement, mark_in(tester, record, measurement->usable_gbps, 0));

	for (unsigned i = 0; i < record->part_count; i++)
		score = fmax(score, fullness_of(tester, record, i, 0));
	return score;
}

/* Returns whether it is slow. */
static bool record_loads(struct link_tester *tester, struct flow_record *record)
{
	struct measurement *measurement = measurement_at(tester->prober->probing, record->index);
	struct pass_mark mark =
		mark_in(tester, record, measurement->usable_gbps, measurement->tries);
	bool is_fast = !apply_mark(measurement, mark), is_held_back = false;

	for (unsigned i = 0; i < record->part_count; i++) {
		struct path_part *part = &tester->parts[record->parts[i]];
		bool is_full = fullness_of(tester, record, i, measurement->tries) >= 1;

		part->best_gbps = fmaxf(part->best_gbps, record->loads[i]);
		part->has_passed |= is_fast || is_full;
		part->was_full |= is_full;
		part->is_cleared |= fullness_of(tester, record, i, 0) >= 1;
		is_held_back |= is_full;
	}
	if (is_held_back && !is_fast) {
		measurement->status = MEASUREMENT_OK;
		measurement->pass_mark = 0;
	}
	record->miss.mark = mark;
	return !is_fast && !is_held_back;
}

/* The marks have changed. */
static void judge_again(struct link_tester *tester)
{
	for (guint i = tester->slow_flows->len; i--;)
		if (!record_loads(tester, slow_flow_at(tester, i)))
			g_array_remove_index(tester->slow_flows, i);
}

void link_tester_find_slow_kinds(struct link_tester *tester)
{
	struct prober *prober = tester->prober;

	marks_clear(&tester->marks);
	tester->marks =
		marks_new(prober, tester->first_measurement, prober->probing->measurements->len);
	find_slow_kinds(&tester->marks, &tester->traffic);
	judge_again(tester);
}

uint64_t *link_tester_read_bytes(struct link_tester *tester, const bool *selected)
{
	const struct fabric *fabric = tester->prober->fabric;
	bool were_read = selected && tester->read_counters && !tester->prober->probing->is_plan &&
			 tester->read_counters(tester->context, selected);
	uint64_t *bytes = g_new0(uint64_t, fabric->ports->len);

	for_each_port(fabric, port) {
		const struct counters *counters = counters_of(fabric, port);
		bool is_known = were_read && selected[port] &&
				counter_is_known(counters, COUNTER_XMIT_BYTES) &&
				!(counters->saturated & COUNTER_BIT(COUNTER_XMIT_BYTES));

		bytes[port] = is_known ? counters->value[COUNTER_XMIT_BYTES] : UINT64_MAX;
	}
	return bytes;
}

/* What a round's flows add up to on one channel. */
struct channel_total {
	float gbps;
	double bytes;
	unsigned flows;
	bool is_bypassed;
};

static struct channel_total *add_up(const struct link_tester *tester, const GArray *routes,
				    const GArray *flows)
{
	struct channel_total *totals =
		g_new0(struct channel_total, tester->prober->fabric->ports->len);

	for (guint i = 0; i < routes->len; i++) {
		const struct flow *flow = flow_at(flows, i);
		const struct flow_route *route = route_at(routes, i);

		for (unsigned hop = 0; flow->measurement != NONE && hop < route->length; hop++) {
			struct channel_total *total = &totals[route->channels[hop]];

			total->flows++;
			if (!flow_succeeded(tester->prober, flow))
				continue;
			total->gbps += measurement_of_flow(tester->prober, flow)->figure;
			total->bytes += flow->moved_bytes;
		}
	}
	return totals;
}

static void count_flows(struct link_tester *tester, const GArray *routes, const GArray *flows,
			const struct channel_total *totals)
{
	for (guint i = 0; i < routes->len; i++) {
		const struct flow *flow = flow_at(flows, i);
		const struct flow_route *route = route_at(routes, i);

		for (unsigned hop = 0; flow->measurement != NONE && hop < route->length; hop++) {
			struct path_part *part = &tester->parts[route->channels[hop]];

			part->flows += part->flows < UINT16_MAX;
			part->sent_bytes +=
				flow_succeeded(tester->prober, flow) ? flow->moved_bytes : 0;
			measurement_of_flow(tester->prober, flow)->is_shared |=
				totals[route->channels[hop]].flows > 1;
		}
	}
}

static void compare_counters(struct link_tester *tester, const uint64_t *before,
			     const uint64_t *after, struct channel_total *totals)
{
	for_each_port(tester->prober->fabric, channel) {
		struct path_part *part = &tester->parts[channel];

		if (!totals[channel].bytes || after[channel] == UINT64_MAX ||
		    after[channel] < before[channel])
			continue;
		totals[channel].is_bypassed = (double)(after[channel] - before[channel]) <
					      SHARE_THAT_MUST_SHOW * totals[channel].bytes;
		part->counted_bytes += after[channel] - before[channel];
		part->was_counted = true;
		part->was_bypassed |= totals[channel].is_bypassed;
	}
}

/* A flow that helped to fill a link is not refuted by being fast with the link to itself. */
static void refute_earlier(struct link_tester *tester, const struct flow_route *route,
			   bool is_shared)
{
	for (guint i = 0; i < tester->slow_flows->len; i++) {
		struct flow_record *earlier = slow_flow_at(tester, i);

		earlier->is_refuted |= earlier->miss.measurement.is_shared <= is_shared &&
				       earlier->route.from == route->from &&
				       earlier->route.to == route->to &&
				       earlier->route.path_bits == route->path_bits;
	}
}

/* By flow: whether its sender also receives, or its receiver also sends. Free it. */
static bool *find_two_way(const struct link_tester *tester, const GArray *flows)
{
	g_autofree bool *is_busy = g_new0(bool, tester->part_count);
	bool *is_two_way = g_new0(bool, flows->len + 1);

	for (guint i = 0; i < flows->len; i++) {
		is_busy[host_part(tester, flow_at(flows, i)->from, false)] = true;
		is_busy[host_part(tester, flow_at(flows, i)->to, true)] = true;
	}
	for (guint i = 0; i < flows->len; i++)
		is_two_way[i] = is_busy[host_part(tester, flow_at(flows, i)->from, true)] ||
				is_busy[host_part(tester, flow_at(flows, i)->to, false)];
	return is_two_way;
}

/* Of its usable rate. */
static double share_of(const struct link_tester *tester, uint32_t index)
{
	const struct measurement *measurement = measurement_at(tester->prober->probing, index);

	return measurement->usable_gbps > 0 ? measurement->figure / measurement->usable_gbps : 0;
}

static int compare_shares(const void *a, const void *b, void *tester)
{
	return COMPARE(share_of(tester, ((const struct flow *)a)->measurement),
		       share_of(tester, ((const struct flow *)b)->measurement));
}

/* Hosts that are as slow one way have no such excuse, so the median flow is run alone to see. */
static double one_way_share(struct link_tester *tester, struct flow flow)
{
	/* Nearer to its usable rate than to the pass mark, it needs no excuse. */
	if (share_of(tester, flow.measurement) >= (1 + pass_share(tester)) / 2)
		return share_of(tester, flow.measurement);

	uint32_t alone = retest_alone(tester->prober, &tester->traffic, flow);

	return fmin(1, share_of(tester, alone == NONE ? flow.measurement : alone));
}

/* Hosts are allowed what the median one loses by two-way traffic, in its best round. */
static void learn_two_way_scale(struct link_tester *tester, const GArray *flows,
				const bool *is_two_way)
{
	g_autoptr(GArray) measured = flows_new();

	for (guint i = 0; i < flows->len; i++)
		if (is_two_way[i] && flow_succeeded(tester->prober, flow_at(flows, i)) &&
		    !measurement_of_flow(tester->prober, flow_at(flows, i))->is_shared &&
		    share_of(tester, flow_at(flows, i)->measurement) > 0)
			g_array_append_vals(measured, flow_at(flows, i), 1);
	if (measured->len < FEWEST_TWO_WAY_FLOWS)
		return;
	g_array_sort_with_data(measured, compare_shares, tester);

	struct flow median = *flow_at(measured, measured->len / 2);
	bool is_first = !tester->two_way_scale;

	if (is_first)
		tester->one_way_share = one_way_share(tester, median);
	tester->two_way_scale = fmax(fmax(tester->two_way_scale, TWO_WAY_SHARE),
				     share_of(tester, median.measurement) / tester->one_way_share);
	if (is_first)
		judge_again(tester);
}

/* A round that has run. */
struct routed_round {
	struct link_tester *tester;
	GArray *routes;
	bool *is_two_way; /* by flow */
};

/* A host's side carries what its own link does. */
static struct flow_record record_for_flow(const struct routed_round *round, const GArray *flows,
					  guint index, const struct channel_total *totals)
{
	struct flow_record record = record_for_route(round->tester, route_at(round->routes, index));

	record.round = round->routes;
	record.index = flow_at(flows, index)->measurement;
	record.miss.measurement = *measurement_at(round->tester->prober->probing, record.index);
	record.is_two_way = round->is_two_way[index];
	for (unsigned i = 0; i < record.part_count; i++)
		record.loads[i] = totals[record.parts[CLAMP(i, 1, record.part_count - 2)]].gbps;
	return record;
}

static void score_round(void *context, const GArray *flows, double *scores)
{
	const struct routed_round *round = context;
	g_autofree struct channel_total *totals = add_up(round->tester, round->routes, flows);

	for (guint i = 0; i < flows->len; i++) {
		if (!flow_succeeded(round->tester->prober, flow_at(flows, i)))
			continue;

		struct flow_record record = record_for_flow(round, flows, i, totals);

		scores[i] = score_without_margin(round->tester, &record);
	}
}

static void record_flow(struct link_tester *tester, struct flow_record *record,
			const struct channel_total *totals)
{
	for (unsigned i = 0; i < record->route.length; i++)
		if (totals[record->route.channels[i]].is_bypassed)
			return;
	if (record_loads(tester, record))
		g_array_append_vals(tester->slow_flows, record, 1);
	else if (record->is_alone)
		refute_earlier(tester, &record->route, record->miss.measurement.is_shared);
}

void link_tester_record(struct link_tester *tester, GArray *routes, const GArray *flows,
			enum round_kind kind, const uint64_t *before, const uint64_t *after)
{
	g_autofree struct channel_total *totals = add_up(tester, routes, flows);
	g_autofree bool *is_two_way = find_two_way(tester, flows);
	struct routed_round round = { tester, routes, is_two_way };

	g_ptr_array_add(tester->rounds, g_array_ref(routes));
	count_flows(tester, routes, flows, totals);
	if (kind == ROUND_PLANNED)
		learn_two_way_scale(tester, flows, is_two_way);
	if (before && after)
		compare_counters(tester, before, after, totals);
	for (guint i = 0; i < routes->len; i++) {
		if (!flow_succeeded(tester->prober, flow_at(flows, i)))
			continue;

		struct flow_record record = record_for_flow(&round, flows, i, totals);

		record.is_alone = kind == ROUND_ALONE;
		record_flow(tester, &record, totals);
	}
}

void link_tester_run(struct link_tester *tester, GArray *routes, enum round_kind kind,
		     const bool *watched)
{
	g_autoptr(GArray) flows = flows_along(tester->prober->fabric, routes);
	g_autofree bool *is_two_way = find_two_way(tester, flows);
	g_autofree uint64_t *before = link_tester_read_bytes(tester, watched);

	round_run_until_clear(tester->prober, &tester->traffic, flows, kind != ROUND_PLANNED,
			      score_round, &(struct routed_round){ tester, routes, is_two_way });

	g_autofree uint64_t *after = link_tester_read_bytes(tester, watched);

	link_tester_record(tester, routes, flows, kind, before, after);
	diagnose_failures(tester->prober, &tester->traffic, flows);
}

static bool share_a_channel(const struct flow_route *a, const struct flow_route *b)
{
	for (unsigned i = 0; i < a->length; i++)
		if (route_crosses(b, a->channels[i]))
			return true;
	return false;
}

void link_tester_run_again(struct link_tester *tester, guint record, const bool *watched)
{
	const struct flow_record *slow = slow_flow_at(tester, record);
	g_autoptr(GArray) routes = routes_new();

	for (guint i = 0; i < slow->round->len; i++)
		if (share_a_channel(route_at(slow->round, i), &slow->route))
			g_array_append_vals(routes, route_at(slow->round, i), 1);
	link_tester_run(tester, routes, ROUND_ALONE, watched);
}

void link_tester_run_survey(struct link_tester *tester, const GPtrArray *plan, const bool *watched)
{
	const struct fabric *fabric = tester->prober->fabric;
	g_autofree uint64_t *before = link_tester_read_bytes(tester, watched);
	g_autofree struct channel_total *totals = g_new0(struct channel_total, fabric->ports->len);

	for (guint round = 0; round < plan->len; round++)
		link_tester_run(tester, plan->pdata[round], ROUND_PLANNED, NULL);

	g_autofree uint64_t *after = link_tester_read_bytes(
		tester, tester->prober->probing->was_interrupted ? NULL : watched);

	for_each_port(fabric, channel)
		totals[channel].bytes = tester->parts[channel].sent_bytes;
	compare_counters(tester, before, after, totals);
}

/* Only a pass clears a host: a lucky figure of a slow one must not leave its cable to blame. */
void link_tester_record_loopback(struct link_tester *tester, const struct measurement *measurement)
{
	struct pass_mark mark =
		marks_absolute(&tester->marks, measurement->usable_gbps, measurement->tries);

	for (int receives = 0; receives < 2; receives++) {
		struct path_part *part =
			&tester->parts[host_part(tester, measurement->from, receives)];

		part->loopback_gbps = measurement->figure;
		part->is_cleared |= measurement->figure >= mark.limit;
	}
}

/* A healthy adapter may loop back slowly, so a slow or failed flow proves nothing. */
void link_tester_run_loopbacks(struct link_tester *tester, const GArray *endpoints)
{
	g_autoptr(GArray) flows = flows_new();

	for (guint i = 0; i < endpoints->len; i++)
		flows_add(flows, g_array_index(endpoints, uint32_t, i),
			  g_array_index(endpoints, uint32_t, i), 0);
	round_run_until_clear(tester->prober, &tester->traffic, flows, true, score_by_marks,
			      &tester->marks);
	for (guint i = 0; i < flows->len; i++) {
		const struct flow *flow = flow_at(flows, i);

		if (flow_succeeded(tester->prober, flow))
			link_tester_record_loopback(tester,
						    measurement_of_flow(tester->prober, flow));
	}
}

bool parts_include(const uint32_t *parts, unsigned count, uint32_t part)
{
	for (unsigned i = 0; i < count; i++)
		if (parts[i] == part)
			return true;
	return false;
}

/* An adapter that is as slow with itself needs no other part to explain its flow. */
static unsigned keep_hosts_that_loop_slowly(const struct link_tester *tester,
					    const struct flow_record *record, uint32_t *suspects,
					    unsigned count)
{
	unsigned kept = 0;
	bool is_slow[2];

	for (int receives = 0; receives < 2; receives++) {
		unsigned position = receives ? record->part_count - 1 : 0;

		is_slow[receives] = count &&
				    suspects[receives ? count - 1 : 0] == record->parts[position] &&
				    are_alike(tester->prober,
					      tester->parts[record->parts[position]].loopback_gbps,
					      record->loads[position]);
	}
	if (!is_slow[0] && !is_slow[1])
		return count;
	for (unsigned i = 0; i < count; i++)
		if ((is_slow[0] && parts_include(record->parts, 2, suspects[i])) ||
		    (is_slow[1] &&
		     parts_include(record->parts + record->part_count - 2, 2, suspects[i])))
			suspects[kept++] = suspects[i];
	return kept;
}

unsigned slow_flow_suspects(const struct link_tester *tester, const struct flow_record *record,
			    uint32_t *suspects)
{
	const struct pass_mark *mark = &record->miss.mark;
	double shortfall = mark->limit / (1 - mark->margin) - record->miss.measurement.figure;
	unsigned count = 0;

	for (unsigned i = 0; !record->is_refuted && i < record->part_count; i++) {
		const struct path_part *part = &tester->parts[record->parts[i]];
		double load = record->loads[i];

		if (!part->is_cleared && are_alike(tester->prober, part->best_gbps, load) &&
		    part->best_gbps < load + shortfall)
			suspects[count++] = record->parts[i];
	}
	return keep_hosts_that_loop_slowly(tester, record, suspects, count);
}

double slow_flow_load(const struct flow_record *record, uint32_t part)
{
	for (unsigned i = 0; i < record->part_count; i++)
		if (record->parts[i] == part)
			return record->loads[i];
	return 0;
}
