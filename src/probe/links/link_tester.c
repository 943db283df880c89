#include "probe/links/link_tester.h"

#include "probe/failures.h"

#include <string.h>

enum {
	/* With fewer, one slow cable could set the median; and so few can all be retested alone. */
	FEWEST_TWO_WAY_FLOWS = 8
};

/* Counters may lag, so they need only show this share of the traffic. */
#define SHARE_THAT_MUST_SHOW 0.5

struct link_tester *link_tester_new(struct prober *prober, struct route_finder *finder)
{
	const struct probe_options *options = prober->options;
	enum traffic_test test = options->tests ? g_bit_nth_lsf(options->tests, -1) : TEST_WRITE_BW;
	struct link_tester tester = {
		.prober = prober,
		.finder = finder,
		.traffic = prober_traffic(
			prober, test,
			options->sizes->len ? g_array_index(options->sizes, uint32_t, 0) : 0),
		.part_count = prober->fabric->ports->len + 2 * prober->endpoint_states->len,
		.slow_flows = g_array_new(false, true, sizeof(struct flow_record)),
		.scale = 1,
	};

	tester.parts = g_new0(struct path_part, tester.part_count);
	return g_memdup2(&tester, sizeof(tester));
}

void link_tester_free(struct link_tester *tester)
{
	g_free(tester->parts);
	g_array_unref(tester->slow_flows);
	g_free(tester);
}

static double pass_share(const struct link_tester *tester)
{
	return tester->prober->rules->pass_percent / 100;
}

double link_tester_scale(const struct link_tester *tester, bool is_two_way)
{
	return fmin(tester->scale, is_two_way ? tester->two_way_scale ?: 1 : 1);
}

bool are_alike(const struct link_tester *tester, double a, double b)
{
	return fmin(a, b) >= fmax(a, b) * tester->prober->rules->median_percent / 100;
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

/* Returns whether it is slow: neither fast, nor held back by a channel that was full. */
static bool record_loads(struct link_tester *tester, struct flow_record *record)
{
	const struct measurement *measurement = &record->miss.measurement;
	double scale = link_tester_scale(tester, record->is_two_way);
	double usable = scale * measurement->usable_gbps;
	bool is_fast = measurement->figure >= usable * pass_share(tester), is_held_back = false;

	for (unsigned i = 0; i < record->part_count; i++) {
		uint32_t id = record->parts[i];
		struct path_part *part = &tester->parts[id];
		double room = is_channel(tester, id) ? channel_usable_gbps(tester->prober->fabric,
									   id, measurement->mtu)
						     : 0;
		bool is_full =
			room > 0 && record->loads[i] >= tester->scale * room * pass_share(tester);

		part->best_gbps = fmaxf(part->best_gbps, record->loads[i]);
		part->has_passed |= is_fast || is_full;
		is_held_back |= is_full;
	}
	tester->fast_flows += is_fast || is_held_back;
	record->miss.mark =
		(struct pass_mark){ usable * pass_share(tester), usable, pass_share(tester),
				    scale < 1 ? BASIS_MEDIAN : BASIS_USABLE };
	return !is_fast && !is_held_back;
}

void link_tester_rescale(struct link_tester *tester, double scale)
{
	tester->scale = scale;
	for (guint i = tester->slow_flows->len; i--;)
		if (!record_loads(tester, slow_flow_at(tester, i)))
			g_array_remove_index_fast(tester->slow_flows, i);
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
	bool is_bypassed;
};

static struct channel_total *add_up(struct link_tester *tester, const GArray *routes,
				    const GArray *flows)
{
	struct channel_total *totals =
		g_new0(struct channel_total, tester->prober->fabric->ports->len);

	for (guint i = 0; i < routes->len; i++) {
		const struct flow *flow = flow_at(flows, i);
		const struct flow_route *route = route_at(routes, i);

		for (unsigned hop = 0; flow->measurement != NONE && hop < route->length; hop++) {
			uint32_t channel = route->channels[hop];

			tester->parts[channel].flows += tester->parts[channel].flows < UINT16_MAX;
			if (!flow_succeeded(tester->prober, flow))
				continue;
			totals[channel].gbps +=
				measurement_at(tester->prober->probing, flow->measurement)->figure;
			totals[channel].bytes += flow->moved_bytes;
			tester->parts[channel].sent_bytes += flow->moved_bytes;
		}
	}
	return totals;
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

static void refute_earlier(struct link_tester *tester, const struct flow_route *route)
{
	for (guint i = 0; i < tester->slow_flows->len; i++) {
		struct flow_record *earlier = slow_flow_at(tester, i);

		earlier->is_refuted |= earlier->route.from == route->from &&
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
		link_tester_rescale(tester, tester->scale);
}

static void record_flow(struct link_tester *tester, const struct flow_route *route,
			struct measurement *measurement, const struct channel_total *totals,
			enum round_kind kind, bool is_two_way)
{
	struct flow_record record = record_for_route(tester, route);

	record.miss.measurement = *measurement;
	record.is_alone = kind == ROUND_ALONE;
	record.is_two_way = is_two_way;
	for (unsigned i = 0; i < record.part_count; i++) {
		uint32_t part = record.parts[i];

		if (is_channel(tester, part) && totals[part].is_bypassed)
			return;
		record.loads[i] =
			is_channel(tester, part) ? totals[part].gbps : measurement->figure;
	}
	if (record_loads(tester, &record)) {
		measurement->status = MEASUREMENT_SLOW;
		g_array_append_val(tester->slow_flows, record);
	} else if (record.is_alone) {
		refute_earlier(tester, route);
	}
}

void link_tester_record(struct link_tester *tester, const GArray *routes, const GArray *flows,
			enum round_kind kind, const uint64_t *before, const uint64_t *after)
{
	struct prober *prober = tester->prober;
	g_autofree struct channel_total *totals = add_up(tester, routes, flows);
	g_autofree bool *is_two_way = find_two_way(tester, flows);

	if (kind == ROUND_PLANNED)
		learn_two_way_scale(tester, flows, is_two_way);
	if (before && after)
		compare_counters(tester, before, after, totals);
	for (guint i = 0; i < routes->len; i++)
		if (flow_succeeded(prober, flow_at(flows, i)))
			record_flow(tester, route_at(routes, i),
				    measurement_at(prober->probing, flow_at(flows, i)->measurement),
				    totals, kind, is_two_way[i]);
}

void link_tester_run(struct link_tester *tester, const GArray *routes, enum round_kind kind,
		     const bool *watched)
{
	g_autoptr(GArray) flows = flows_along(routes);
	g_autofree uint64_t *before = link_tester_read_bytes(tester, watched);

	round_run(tester->prober, &tester->traffic, flows, kind != ROUND_PLANNED);

	g_autofree uint64_t *after = link_tester_read_bytes(tester, watched);

	link_tester_record(tester, routes, flows, kind, before, after);
	diagnose_failures(tester->prober, &tester->traffic, flows);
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

void link_tester_record_loopback(struct link_tester *tester, uint32_t endpoint, float gbps)
{
	for (int receives = 0; receives < 2; receives++) {
		struct path_part *part = &tester->parts[host_part(tester, endpoint, receives)];

		part->best_gbps = fmaxf(part->best_gbps, gbps);
	}
}

/* A healthy adapter may loop back slowly, so a slow or failed flow proves nothing. */
void link_tester_run_loopbacks(struct link_tester *tester, const GArray *endpoints)
{
	g_autoptr(GArray) flows = flows_new();

	for (guint i = 0; i < endpoints->len; i++)
		flows_add(flows, g_array_index(endpoints, uint32_t, i),
			  g_array_index(endpoints, uint32_t, i), 0);
	round_run(tester->prober, &tester->traffic, flows, true);
	for (guint i = 0; i < flows->len; i++) {
		const struct flow *flow = flow_at(flows, i);

		if (flow_succeeded(tester->prober, flow))
			link_tester_record_loopback(
				tester, flow->from,
				measurement_at(tester->prober->probing, flow->measurement)->figure);
	}
}

unsigned slow_flow_suspects(const struct link_tester *tester, const struct flow_record *record,
			    uint32_t *suspects)
{
	double shortfall = record->miss.mark.limit - record->miss.measurement.figure;
	unsigned count = 0;

	for (unsigned i = 0; !record->is_refuted && i < record->part_count; i++) {
		double best = tester->parts[record->parts[i]].best_gbps, load = record->loads[i];

		if (are_alike(tester, best, load) && best < load + shortfall)
			suspects[count++] = record->parts[i];
	}
	return count;
}

double slow_flow_load(const struct flow_record *record, uint32_t part)
{
	for (unsigned i = 0; i < record->part_count; i++)
		if (record->parts[i] == part)
			return record->loads[i];
	return 0;
}
