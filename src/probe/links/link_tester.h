#pragma once

/*
 * Runs flows along known routes, and records what each part of their paths carried. A part is a
 * channel, or the sending or the receiving side of a host. A part is a suspect for a slow flow only
 * if it has never carried much more than it did then.
 */

#include "probe/links/round_plan.h"
#include "probe/slowness.h"

enum {
	MAX_PARTS = MAX_ROUTE_LINKS + 2
};

/* What is known of one part. Channels come first, by port, and then two parts for each endpoint. */
struct path_part {
	float best_gbps; /* the most that it carried in one round */
	uint64_t counted_bytes; /* by its port's counter, in the rounds in which that was read */
	double sent_bytes; /* by the flows that should have crossed it */
	uint16_t flows; /* that crossed it, or would have in a dry run */
	bool has_passed; /* a fast flow crossed it, or it was full */
	bool was_counted; /* its counter was read */
	bool was_bypassed; /* the counter did not show the traffic */
};

/* One flow's result, with the parts of its path from sender to receiver. */
struct flow_record {
	struct flow_route route;
	struct miss miss;
	unsigned part_count;
	uint32_t parts[MAX_PARTS];
	float loads[MAX_PARTS]; /* the Gb/s of all flows through each part in that round */
	bool is_alone;
	bool is_two_way; /* one of its ends both sent and received in that round */
	bool is_refuted; /* the same flow was fast alone */
};

struct link_tester {
	struct prober *prober;
	struct route_finder *finder;
	struct traffic traffic;
	struct path_part *parts;
	uint32_t part_count;
	GArray *slow_flows; /* of struct flow_record */
	double scale; /* of every usable rate; below 1 once all flows have proved slow alike */
	double two_way_scale; /* the same for two-way flows; 0 until a round has shown it */
	double one_way_share; /* of its usable rate, for the first median flow run alone */
	unsigned fast_flows;
	/*
	 * Reads the counters of the ports for which `selected` is true into the snapshot; or NULL.
	 */
	bool (*read_counters)(void *context, const bool *selected);
	void *context;
};

/* The prober and the finder must outlive the result. Free it with link_tester_free(). */
struct link_tester *link_tester_new(struct prober *prober, struct route_finder *finder);
void link_tester_free(struct link_tester *tester);

enum round_kind {
	ROUND_PLANNED,
	ROUND_FOLLOW_UP,
	ROUND_ALONE, /* a follow-up with nothing else running */
};

/*
 * Runs one round and records its flows. `watched` has a bool for each channel, or is NULL. If the
 * counter of a watched channel does not show the traffic, the flows that should have crossed it are
 * not recorded.
 */
void link_tester_run(struct link_tester *tester, const GArray *routes, enum round_kind kind,
		     const bool *watched);
/*
 * Runs all rounds of a plan. Reading many counters takes long, so those of the `watched` channels
 * are read only before the first round and after the last.
 */
void link_tester_run_survey(struct link_tester *tester, const GPtrArray *plan, const bool *watched);
/* Sends from each endpoint to itself. That uses no cable, so a fast flow clears the host. */
void link_tester_run_loopbacks(struct link_tester *tester, const GArray *endpoints);
/*
 * Records the flows of a round that has run, one for each route. `before` and `after` are from
 * link_tester_read_bytes(), or NULL if no counters were read.
 */
void link_tester_record(struct link_tester *tester, const GArray *routes, const GArray *flows,
			enum round_kind kind, const uint64_t *before, const uint64_t *after);
/* Records the rate of a flow from an endpoint to itself. */
void link_tester_record_loopback(struct link_tester *tester, uint32_t endpoint, float gbps);
/* Returns the share of its usable rate that a flow is expected to reach. */
double link_tester_scale(const struct link_tester *tester, bool is_two_way);
/* Sets that share for all flows, and drops the slow flows that now pass. */
void link_tester_rescale(struct link_tester *tester, double scale);

/*
 * Reads the counters of the `selected` ports. Returns the bytes that each port has sent, or
 * UINT64_MAX where that is unknown. The caller frees the array.
 */
uint64_t *link_tester_read_bytes(struct link_tester *tester, const bool *selected);

/*
 * Fills `suspects`, which has room for MAX_PARTS, with the parts that can explain a slow flow, in
 * the order of its route. Returns how many there are.
 */
unsigned slow_flow_suspects(const struct link_tester *tester, const struct flow_record *record,
			    uint32_t *suspects);
/*
 * Returns the Gb/s that a part carried in this flow's round, or 0 if it is not on the flow's path.
 */
double slow_flow_load(const struct flow_record *record, uint32_t part);
/* Whether two rates are the same within the noise that the rules allow. */
bool are_alike(const struct link_tester *tester, double a, double b);

static inline struct flow_record *slow_flow_at(const struct link_tester *tester, guint index)
{
	return &g_array_index(tester->slow_flows, struct flow_record, index);
}

static inline bool is_channel(const struct link_tester *tester, uint32_t part)
{
	return part < tester->prober->fabric->ports->len;
}

static inline uint32_t host_part(const struct link_tester *tester, uint32_t endpoint, bool receives)
{
	return tester->prober->fabric->ports->len + 2 * endpoint + receives;
}

static inline uint32_t endpoint_of_part(const struct link_tester *tester, uint32_t part)
{
	return (part - tester->prober->fabric->ports->len) / 2;
}
