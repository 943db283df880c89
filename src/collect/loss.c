/* Finds the cable on which MADs are lost, with short bursts of NodeInfo queries. */
#include "collect/collector.h"

#include <infiniband/mad.h>

enum {
	/* These many tries miss a loss of 30% about once in 5,000 scans. */
	AUTO_EXERCISE_MADS = 24,
	AUTO_EXERCISE_MAX_LINKS = 512,
	BURST_MADS = 48,
	LOSSES_TO_CONFIRM = 3,
	LOSSES_TO_STOP = 6,
	MAX_SUSPECTS = 256,
};

/* A burst across the cable and, if that loses MADs, one to each of its devices by other ways. */
enum burst_target {
	ACROSS,
	NEAR_DEVICE,
	FAR_DEVICE,
	TARGET_COUNT
};

struct loss_test {
	uint32_t port; /* the end nearer to us */
	uint16_t sent[TARGET_COUNT], lost[TARGET_COUNT];
	uint64_t unexpected_guid; /* the last GUID that was not the peer's */
};

static struct loss_test *test_of(const struct collector *collector, const struct query *query)
{
	return &g_array_index(collector->tests, struct loss_test, query->subject / TARGET_COUNT);
}

static enum burst_target target_of(const struct query *query)
{
	return query->subject % TARGET_COUNT;
}

static enum preparation prepare_burst(void *context, const struct query *query,
				      struct query_address *address, uint8_t *payload)
{
	struct collector *collector = context;
	const struct loss_test *test = test_of(collector, query);
	enum burst_target target = target_of(query);

	/* An exercise, which is hurried, only looks for a first loss. */
	if (test->lost[target] >= (query->hurried ? 1 : LOSSES_TO_STOP))
		return UNNEEDED;
	if (target == ACROSS)
		return address_peer(collector, test->port, 0, address);
	address_node(collector,
		     target == NEAR_DEVICE ? test->port : peer_of(collector->fabric, test->port),
		     address);
	return route_is_lossy(collector, &address->route) ? UNNEEDED : PREPARED;
}

static void check_identity(struct collector *collector, struct loss_test *test, uint8_t *payload)
{
	struct node_info info = decode_node_info(payload);

	if (crawl_is_peer(collector, test->port, &info))
		return;
	if (test->unexpected_guid && test->unexpected_guid != info.guid)
		crawl_note_broken_peer(collector, test->port,
				       "its GUID changes from answer to answer");
	test->unexpected_guid = info.guid;
}

static void finish_burst(void *context, const struct query *query, const struct reply *reply)
{
	struct loss_test *test = test_of(context, query);
	enum burst_target target = target_of(query);

	if (!reply->address)
		return;
	test->sent[target]++;
	test->lost[target] += reply->outcome == OUTCOME_UNANSWERED;
	if (target == ACROSS && reply->outcome == OUTCOME_ANSWERED)
		check_identity(context, test, reply->payload);
}

static const struct query_type burst = { IB_SMI_DIRECT_CLASS, IB_ATTR_NODE_INFO,
					 .prepare = prepare_burst, .finish = finish_burst };

static void send_burst(struct collector *collector, guint index, enum burst_target target,
		       unsigned count, bool hurried)
{
	const struct fabric *fabric = collector->fabric;
	uint32_t port = g_array_index(collector->tests, struct loss_test, index).port;
	struct query query = {
		.query_type = &burst,
		.device =
			port_at(fabric, target == NEAR_DEVICE ? port : peer_of(fabric, port))->node,
		.subject = index * TARGET_COUNT + target,
		.max_tries = 1,
		.hurried = hurried,
	};

	while (count--)
		engine_ask(collector->engine, query);
}

/* Hops to the far side of this port by a way with no known loss, or UINT_MAX. */
static unsigned clean_distance(struct collector *collector, uint32_t port)
{
	struct directed_route route;

	if (!route_through(collector, port, &route) || route_is_lossy(collector, &route))
		return UINT_MAX;
	return route.hops;
}

static uint32_t near_end(struct collector *collector, uint32_t port)
{
	uint32_t peer = peer_of(collector->fabric, port);

	return clean_distance(collector, port) <= clean_distance(collector, peer) ? port : peer;
}

static bool run_bursts(struct collector *collector, unsigned count, bool hurried)
{
	engine_reset_timeouts(collector->engine);
	for (guint i = 0; i < collector->tests->len; i++)
		send_burst(collector, i, ACROSS, count, hurried);
	return collector_run(collector);
}

bool loss_exercise_cables(struct collector *collector)
{
	g_autoptr(GArray) tests = g_array_new(false, true, sizeof(struct loss_test));
	int count = collector->options->cable_test;

	if (!count)
		return true;
	for_each_link(collector->fabric, port) {
		if (count == CABLE_TEST_AUTO && tests->len == AUTO_EXERCISE_MAX_LINKS)
			return true;
		g_array_append_vals(tests, &(struct loss_test){ .port = near_end(collector, port) },
				    1);
	}
	collector->tests = tests;
	if (!run_bursts(collector, count == CABLE_TEST_AUTO ? AUTO_EXERCISE_MADS : count, true))
		return false;
	for (guint i = 0; i < tests->len; i++)
		if (g_array_index(tests, struct loss_test, i).unexpected_guid)
			recheck_port(collector, g_array_index(tests, struct loss_test, i).port);
	return true;
}

static void mark_link(struct collector *collector, uint32_t port, enum port_flag flag, bool set)
{
	uint32_t ends[] = { port, peer_of(collector->fabric, port) };

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		uint16_t *flags = &port_progress(collector, ends[i])->flags;

		*flags = set ? *flags | flag : *flags & ~flag;
	}
}

static void blame(struct collector *collector, uint32_t port, const struct loss_test *test)
{
	collector->lossy_links++;
	fabric_add_incident(collector->fabric, (struct incident){ .kind = INCIDENT_LOSS,
								  .port = port,
								  .lost = test->lost[ACROSS],
								  .sent = test->sent[ACROSS] });
}

/* A switch that loses MADs by a second way too, or on several cables and with no other way in. */
static bool device_is_at_fault(const struct collector *collector, const struct loss_test *test)
{
	const struct fabric *fabric = collector->fabric;
	uint32_t far = peer_of(fabric, test->port);
	unsigned lossy_cables = 0;

	for_each_port_of(fabric, port_at(fabric, far)->node, port)
		lossy_cables += has_flag(collector, port, LOSSY);
	return on_switch(fabric, far) && (test->lost[FAR_DEVICE] >= LOSSES_TO_CONFIRM ||
					  (!test->sent[FAR_DEVICE] && lossy_cables > 1));
}

static void judge(struct collector *collector, const struct loss_test *test)
{
	const struct fabric *fabric = collector->fabric;
	uint32_t far_device = end_port_of(fabric, peer_of(fabric, test->port));

	if (test->lost[ACROSS] < LOSSES_TO_CONFIRM)
		return;
	if (test->lost[NEAR_DEVICE] >= LOSSES_TO_CONFIRM) {
		mark_link(collector, test->port, LOSSY, false);
	} else if (!device_is_at_fault(collector, test) &&
		   !has_flag(collector, far_device, BLAMED)) {
		blame(collector, test->port, test);
	} else if (!has_flag(collector, far_device, BLAMED)) {
		set_flag(collector, far_device, BLAMED);
		blame(collector, far_device, test);
	}
}

static bool test_links(struct collector *collector)
{
	GArray *tests = collector->tests;

	if (!run_bursts(collector, BURST_MADS, false))
		return false;
	for (guint i = 0; i < tests->len; i++) {
		const struct loss_test *test = &g_array_index(tests, struct loss_test, i);

		mark_link(collector, test->port, LOSS_TESTED, true);
		if (test->lost[ACROSS] < LOSSES_TO_CONFIRM)
			continue;
		mark_link(collector, test->port, LOSSY, true);
		send_burst(collector, i, NEAR_DEVICE, BURST_MADS, false);
		send_burst(collector, i, FAR_DEVICE, BURST_MADS, false);
	}
	routes_recompute(collector);
	engine_reset_timeouts(collector->engine);
	if (!collector_run(collector))
		return false;
	for (guint i = 0; i < tests->len; i++)
		judge(collector, &g_array_index(tests, struct loss_test, i));
	return true;
}

/* The share of its SMPs that were lost. Damaged packets that a port has counted rank below any. */
static double suspicion(const struct collector *collector, uint32_t port)
{
	const struct fabric *fabric = collector->fabric;
	uint32_t peer = peer_of(fabric, port);
	const struct port_progress *a = port_progress(collector, port);
	const struct port_progress *b = port_progress(collector, peer);

	if (a->lost + b->lost)
		return (double)(a->lost + b->lost) / (a->lost + b->lost + a->passed + b->passed);
	if (counters_of(fabric, port)->value[COUNTER_RCV_ERRORS] ||
	    counters_of(fabric, peer)->value[COUNTER_RCV_ERRORS])
		return DBL_MIN;
	return 0;
}

static int compare_suspects(const void *a, const void *b, void *collector)
{
	return COMPARE(suspicion(collector, *(const uint32_t *)b),
		       suspicion(collector, *(const uint32_t *)a));
}

/* The nearest suspects come first, since loss on them would taint every test behind them. */
static void pick_nearest(struct collector *collector, const GArray *suspects)
{
	unsigned nearest = UINT_MAX;

	g_array_set_size(collector->tests, 0);
	for (guint i = 0; i < suspects->len; i++) {
		struct loss_test test = { .port = near_end(collector,
							   g_array_index(suspects, uint32_t, i)) };
		unsigned distance = clean_distance(collector, test.port);

		if (has_flag(collector, test.port, LOSS_TESTED) || distance == UINT_MAX ||
		    distance > nearest)
			continue;
		if (distance < nearest)
			g_array_set_size(collector->tests, 0);
		nearest = distance;
		g_array_append_val(collector->tests, test);
	}
}

bool loss_test_suspects(struct collector *collector)
{
	g_autoptr(GArray) tests = g_array_new(false, true, sizeof(struct loss_test));
	g_autoptr(GArray) suspects = g_array_new(false, false, sizeof(uint32_t));

	for_each_link(collector->fabric, port)
		if (suspicion(collector, port) > 0)
			g_array_append_val(suspects, port);
	g_array_sort_with_data(suspects, compare_suspects, collector);

	/* Loss on the first two hops makes everything suspect, so those are always kept. */
	for (guint i = MAX_SUSPECTS; i < suspects->len;) {
		uint32_t port = near_end(collector, g_array_index(suspects, uint32_t, i));

		if (clean_distance(collector, port) <= 2)
			i++;
		else
			g_array_remove_index_fast(suspects, i);
	}
	collector->tests = tests;
	for (pick_nearest(collector, suspects); tests->len; pick_nearest(collector, suspects))
		if (!test_links(collector))
			return false;
	return true;
}
