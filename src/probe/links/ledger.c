#include "probe/links/ledger.h"

#include "probe/failures.h"

#include <string.h>

enum {
	/* With fewer, one slow cable could set the median; and so few can all be retested alone. */
	FEWEST_TWO_WAY_FLOWS = 8
};

/* Counters may lag, so they need only show this share of the traffic. */
#define SHARE_THAT_MUST_SHOW 0.5

struct ledger *ledger_new(struct prober *prober, struct atlas *atlas)
{
	const struct probe_options *options = prober->options;
	enum traffic_test test = options->tests ? g_bit_nth_lsf(options->tests, -1) : TEST_WRITE_BW;
	struct ledger ledger = {
		.prober = prober,
		.atlas = atlas,
		.traffic = prober_traffic(
			prober, test,
			options->sizes->len ? g_array_index(options->sizes, uint32_t, 0) : 0),
		.part_count = prober->fabric->ports->len + 2 * prober->stations->len,
		.sightings = g_array_new(false, true, sizeof(struct flow_record)),
		.scale = 1,
	};

	ledger.parts = g_new0(struct part, ledger.part_count);
	return g_memdup2(&ledger, sizeof(ledger));
}

void ledger_free(struct ledger *ledger)
{
	g_free(ledger->parts);
	g_array_unref(ledger->sightings);
	g_free(ledger);
}

static double pass_share(const struct ledger *ledger)
{
	return ledger->prober->rules->pass_percent / 100;
}

double ledger_scale(const struct ledger *ledger, bool is_two_way)
{
	return fmin(ledger->scale, is_two_way ? ledger->two_way_scale ?: 1 : 1);
}

bool are_alike(const struct ledger *ledger, double a, double b)
{
	return fmin(a, b) >= fmax(a, b) * ledger->prober->rules->median_percent / 100;
}

static struct flow_record sighting_of(const struct ledger *ledger, const struct flow_route *route)
{
	struct flow_record sighting = { .route = *route, .part_count = route->length + 2 };

	sighting.parts[0] = host_part(ledger, route->from, false);
	memcpy(sighting.parts + 1, route->channels, route->length * sizeof(uint32_t));
	sighting.parts[route->length + 1] = host_part(ledger, route->to, true);
	return sighting;
}

/* Returns whether it is slow: neither fast, nor held back by a channel that was full. */
static bool book(struct ledger *ledger, struct flow_record *sighting)
{
	const struct measurement *measurement = &sighting->miss.measurement;
	double scale = ledger_scale(ledger, sighting->is_two_way);
	double usable = scale * measurement->usable_gbps;
	bool is_fast = measurement->figure >= usable * pass_share(ledger), is_held_back = false;

	for (unsigned i = 0; i < sighting->part_count; i++) {
		uint32_t id = sighting->parts[i];
		struct part *part = &ledger->parts[id];
		double room = is_channel(ledger, id) ? channel_usable_gbps(ledger->prober->fabric,
									   id, measurement->mtu)
						     : 0;
		bool is_full =
			room > 0 && sighting->loads[i] >= ledger->scale * room * pass_share(ledger);

		part->best_gbps = fmaxf(part->best_gbps, sighting->loads[i]);
		part->has_passed |= is_fast || is_full;
		is_held_back |= is_full;
	}
	ledger->fast_flows += is_fast || is_held_back;
	sighting->miss.mark =
		(struct mark){ usable * pass_share(ledger), usable, pass_share(ledger),
			       scale < 1 ? BASIS_MEDIAN : BASIS_USABLE };
	return !is_fast && !is_held_back;
}

void ledger_rescale(struct ledger *ledger, double scale)
{
	ledger->scale = scale;
	for (guint i = ledger->sightings->len; i--;)
		if (!book(ledger, sighting_at(ledger, i)))
			g_array_remove_index_fast(ledger->sightings, i);
}

uint64_t *ledger_read_bytes(struct ledger *ledger, const bool *selected)
{
	const struct fabric *fabric = ledger->prober->fabric;
	bool were_read = selected && ledger->read_counters && !ledger->prober->probing->is_plan &&
			 ledger->read_counters(ledger->context, selected);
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
struct total {
	float gbps;
	double bytes;
	bool is_bypassed;
};

static struct total *add_up(struct ledger *ledger, const GArray *routes, const GArray *flows)
{
	struct total *totals = g_new0(struct total, ledger->prober->fabric->ports->len);

	for (guint i = 0; i < routes->len; i++) {
		const struct flow *flow = flow_at(flows, i);
		const struct flow_route *route = route_at(routes, i);

		for (unsigned hop = 0; flow->measurement != NONE && hop < route->length; hop++) {
			uint32_t channel = route->channels[hop];

			ledger->parts[channel].flows += ledger->parts[channel].flows < UINT16_MAX;
			if (!flow_succeeded(ledger->prober, flow))
				continue;
			totals[channel].gbps +=
				measurement_at(ledger->prober->probing, flow->measurement)->figure;
			totals[channel].bytes += flow->moved_bytes;
			ledger->parts[channel].sent_bytes += flow->moved_bytes;
		}
	}
	return totals;
}

static void compare_counters(struct ledger *ledger, const uint64_t *before, const uint64_t *after,
			     struct total *totals)
{
	for_each_port(ledger->prober->fabric, channel) {
		struct part *part = &ledger->parts[channel];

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

static void void_earlier(struct ledger *ledger, const struct flow_route *route)
{
	for (guint i = 0; i < ledger->sightings->len; i++) {
		struct flow_record *earlier = sighting_at(ledger, i);

		earlier->is_void |= earlier->route.from == route->from &&
				    earlier->route.to == route->to &&
				    earlier->route.path_bits == route->path_bits;
	}
}

/* By flow: whether its sender also receives, or its receiver also sends. Free it. */
static bool *find_two_way(const struct ledger *ledger, const GArray *flows)
{
	g_autofree bool *is_busy = g_new0(bool, ledger->part_count);
	bool *is_two_way = g_new0(bool, flows->len + 1);

	for (guint i = 0; i < flows->len; i++) {
		is_busy[host_part(ledger, flow_at(flows, i)->from, false)] = true;
		is_busy[host_part(ledger, flow_at(flows, i)->to, true)] = true;
	}
	for (guint i = 0; i < flows->len; i++)
		is_two_way[i] = is_busy[host_part(ledger, flow_at(flows, i)->from, true)] ||
				is_busy[host_part(ledger, flow_at(flows, i)->to, false)];
	return is_two_way;
}

/* Of its usable rate. */
static double share_of(const struct ledger *ledger, uint32_t index)
{
	const struct measurement *measurement = measurement_at(ledger->prober->probing, index);

	return measurement->usable_gbps > 0 ? measurement->figure / measurement->usable_gbps : 0;
}

static int compare_shares(const void *a, const void *b, void *ledger)
{
	return COMPARE(share_of(ledger, ((const struct flow *)a)->measurement),
		       share_of(ledger, ((const struct flow *)b)->measurement));
}

/* Hosts that are as slow one way have no such excuse, so the median flow is run alone to see. */
static double one_way_share(struct ledger *ledger, struct flow flow)
{
	/* Nearer to its usable rate than to the pass mark, it needs no excuse. */
	if (share_of(ledger, flow.measurement) >= (1 + pass_share(ledger)) / 2)
		return share_of(ledger, flow.measurement);

	uint32_t alone = retest_alone(ledger->prober, &ledger->traffic, flow);

	return fmin(1, share_of(ledger, alone == NONE ? flow.measurement : alone));
}

/* Hosts are allowed what the median one loses by two-way traffic, in its best round. */
static void learn_two_way_scale(struct ledger *ledger, const GArray *flows, const bool *is_two_way)
{
	g_autoptr(GArray) measured = flows_new();

	for (guint i = 0; i < flows->len; i++)
		if (is_two_way[i] && flow_succeeded(ledger->prober, flow_at(flows, i)) &&
		    share_of(ledger, flow_at(flows, i)->measurement) > 0)
			g_array_append_vals(measured, flow_at(flows, i), 1);
	if (measured->len < FEWEST_TWO_WAY_FLOWS)
		return;
	g_array_sort_with_data(measured, compare_shares, ledger);

	struct flow median = *flow_at(measured, measured->len / 2);
	bool is_first = !ledger->two_way_scale;

	if (is_first)
		ledger->one_way_share = one_way_share(ledger, median);
	ledger->two_way_scale = fmax(fmax(ledger->two_way_scale, TWO_WAY_SHARE),
				     share_of(ledger, median.measurement) / ledger->one_way_share);
	if (is_first)
		ledger_rescale(ledger, ledger->scale);
}

static void book_flow(struct ledger *ledger, const struct flow_route *route,
		      struct measurement *measurement, const struct total *totals,
		      enum round_kind kind, bool is_two_way)
{
	struct flow_record sighting = sighting_of(ledger, route);

	sighting.miss.measurement = *measurement;
	sighting.is_alone = kind == ROUND_ALONE;
	sighting.is_two_way = is_two_way;
	for (unsigned i = 0; i < sighting.part_count; i++) {
		uint32_t part = sighting.parts[i];

		if (is_channel(ledger, part) && totals[part].is_bypassed)
			return;
		sighting.loads[i] =
			is_channel(ledger, part) ? totals[part].gbps : measurement->figure;
	}
	if (book(ledger, &sighting)) {
		measurement->status = MEASUREMENT_SLOW;
		g_array_append_val(ledger->sightings, sighting);
	} else if (sighting.is_alone) {
		void_earlier(ledger, route);
	}
}

void ledger_run(struct ledger *ledger, const GArray *routes, enum round_kind kind,
		const bool *watched)
{
	struct prober *prober = ledger->prober;
	g_autoptr(GArray) flows = flows_along(routes);
	g_autofree uint64_t *before = ledger_read_bytes(ledger, watched);

	round_run(prober, &ledger->traffic, flows, kind != ROUND_PLANNED);

	g_autofree uint64_t *after = ledger_read_bytes(ledger, watched);
	g_autofree struct total *totals = add_up(ledger, routes, flows);
	g_autofree bool *is_two_way = find_two_way(ledger, flows);

	if (kind == ROUND_PLANNED)
		learn_two_way_scale(ledger, flows, is_two_way);
	compare_counters(ledger, before, after, totals);
	for (guint i = 0; i < routes->len; i++)
		if (flow_succeeded(prober, flow_at(flows, i)))
			book_flow(ledger, route_at(routes, i),
				  measurement_at(prober->probing, flow_at(flows, i)->measurement),
				  totals, kind, is_two_way[i]);
	settle_failures(prober, &ledger->traffic, flows);
}

void ledger_run_survey(struct ledger *ledger, const GPtrArray *plan, const bool *watched)
{
	const struct fabric *fabric = ledger->prober->fabric;
	g_autofree uint64_t *before = ledger_read_bytes(ledger, watched);
	g_autofree struct total *totals = g_new0(struct total, fabric->ports->len);

	for (guint round = 0; round < plan->len; round++)
		ledger_run(ledger, plan->pdata[round], ROUND_PLANNED, NULL);

	g_autofree uint64_t *after = ledger_read_bytes(
		ledger, ledger->prober->probing->was_interrupted ? NULL : watched);

	for_each_port(fabric, channel)
		totals[channel].bytes = ledger->parts[channel].sent_bytes;
	compare_counters(ledger, before, after, totals);
}

/* A healthy adapter may loop back slowly, so a slow or failed flow proves nothing. */
void ledger_run_loopbacks(struct ledger *ledger, const GArray *endpoints)
{
	g_autoptr(GArray) flows = flows_new();

	for (guint i = 0; i < endpoints->len; i++)
		flows_add(flows, g_array_index(endpoints, uint32_t, i),
			  g_array_index(endpoints, uint32_t, i), 0);
	round_run(ledger->prober, &ledger->traffic, flows, true);
	for (guint i = 0; i < flows->len; i++) {
		const struct flow *flow = flow_at(flows, i);

		for (int receives = 0; flow_succeeded(ledger->prober, flow) && receives < 2;
		     receives++) {
			struct part *part = &ledger->parts[host_part(ledger, flow->from, receives)];

			part->best_gbps = fmaxf(
				part->best_gbps,
				measurement_at(ledger->prober->probing, flow->measurement)->figure);
		}
	}
}

unsigned sighting_suspects(const struct ledger *ledger, const struct flow_record *sighting,
			   uint32_t *suspects)
{
	double shortfall = sighting->miss.mark.limit - sighting->miss.measurement.figure;
	unsigned count = 0;

	for (unsigned i = 0; !sighting->is_void && i < sighting->part_count; i++) {
		double best = ledger->parts[sighting->parts[i]].best_gbps,
		       load = sighting->loads[i];

		if (are_alike(ledger, best, load) && best < load + shortfall)
			suspects[count++] = sighting->parts[i];
	}
	return count;
}

double sighting_load(const struct flow_record *sighting, uint32_t part)
{
	for (unsigned i = 0; i < sighting->part_count; i++)
		if (sighting->parts[i] == part)
			return sighting->loads[i];
	return 0;
}
