#pragma once

/*
 * What flows along known routes have shown. A part is a channel, or the sending or the receiving
 * half of a host. A part can explain a slow flow only if it was never seen to carry much more.
 */

#include "probe/links/cover.h"
#include "probe/slowness.h"

enum {
	MAX_PARTS = MAX_ROUTE_LINKS + 2
};

struct part {
	float best_gbps; /* the most that it carried in one round */
	uint64_t counted_bytes; /* by its port's counter, in the rounds in which that was read */
	double sent_bytes; /* by the flows that should have crossed it */
	uint16_t flows; /* that crossed it, or would */
	bool has_passed; /* a fast flow crossed it, or it was full */
	bool was_counted, was_bypassed; /* its counter was read; and that showed no such traffic */
};

struct flow_record {
	struct flow_route route;
	struct miss miss;
	unsigned part_count;
	uint32_t parts[MAX_PARTS];
	float loads[MAX_PARTS]; /* what each carried in all */
	bool is_alone;
	bool is_two_way; /* one of its ends both sent and received in that round */
	bool is_void; /* the same flow was fast alone */
};

struct ledger {
	struct prober *prober;
	struct atlas *atlas;
	struct traffic traffic;
	struct part *parts;
	uint32_t part_count;
	GArray *sightings; /* of slow flows */
	double scale; /* of every usable rate; below 1 once all flows have proved slow alike */
	double two_way_scale; /* the same for two-way flows; 0 until a round has shown it */
	double one_way_share; /* of its usable rate, that the first round's median flow has alone */
	unsigned fast_flows;
	/*
	 * Reads the counters of the ports for which `selected` is true into the snapshot; or NULL.
	 */
	bool (*read_counters)(void *context, const bool *selected);
	void *context;
};

struct ledger *ledger_new(struct prober *prober, struct atlas *atlas);
void ledger_free(struct ledger *ledger);

enum round_kind {
	ROUND_PLANNED,
	ROUND_FOLLOW_UP,
	ROUND_ALONE, /* a follow-up with nothing else running */
};

/*
 * Runs a round and books it. The counters of the `watched` channels (which may be NULL) must show
 * the traffic, or else the flows that should have crossed them prove nothing.
 */
void ledger_run(struct ledger *ledger, const GArray *routes, enum round_kind kind,
		const bool *watched);
/*
 * Runs the first rounds. To read many counters takes long, so they are read only before and after.
 */
void ledger_run_survey(struct ledger *ledger, const GPtrArray *plan, const bool *watched);
/* Sends from each endpoint to itself. That uses no cable, so a fast flow clears the host. */
void ledger_run_loopbacks(struct ledger *ledger, const GArray *endpoints);
/* The share of its usable rate that a flow is expected to reach. */
double ledger_scale(const struct ledger *ledger, bool is_two_way);
/* Lowers the marks, and books all slow flows anew. */
void ledger_rescale(struct ledger *ledger, double scale);

/* The bytes that these ports have sent, by port; UINT64_MAX where that is unknown. Free it. */
uint64_t *ledger_read_bytes(struct ledger *ledger, const bool *selected);

/*
 * Fills `suspects` with the parts that can explain it, in the order of the route. Returns how many.
 */
unsigned sighting_suspects(const struct ledger *ledger, const struct flow_record *sighting,
			   uint32_t *suspects);
/* What one of its parts carried. */
double sighting_load(const struct flow_record *sighting, uint32_t part);
/* Whether two rates are the same within the noise that the rules allow. */
bool are_alike(const struct ledger *ledger, double a, double b);

static inline struct flow_record *sighting_at(const struct ledger *ledger, guint index)
{
	return &g_array_index(ledger->sightings, struct flow_record, index);
}

static inline bool is_channel(const struct ledger *ledger, uint32_t part)
{
	return part < ledger->prober->fabric->ports->len;
}

static inline uint32_t host_part(const struct ledger *ledger, uint32_t endpoint, bool receives)
{
	return ledger->prober->fabric->ports->len + 2 * endpoint + receives;
}

static inline uint32_t endpoint_of_part(const struct ledger *ledger, uint32_t part)
{
	return (part - ledger->prober->fabric->ports->len) / 2;
}
