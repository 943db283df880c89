#pragma once

/* Flows that run at the same time. */

#include "probe/prober.h"

/* What an agent said went wrong; safe to print. */
struct failure {
	char *call, *message, *action;
	int number; /* errno, or 0 */
};

struct flow {
	uint32_t from, to;
	uint8_t path_bits, hops;
	/* The results: */
	uint32_t measurement; /* NONE if it did not run; with `both_ways`, the way back follows */
	double moved_bytes;
	struct failure *failure; /* one that neither end is known to have caused, or NULL */
};

GArray *flows_new(void);
struct flow *flows_add(GArray *flows, uint32_t from, uint32_t to, unsigned hops);

static inline struct flow *flow_at(const GArray *flows, guint index)
{
	return &g_array_index(flows, struct flow, index);
}

bool flow_succeeded(const struct prober *prober, const struct flow *flow);

/*
 * Runs the flows whose ends are in play, and adds their measurements. An end that fails for a cause
 * of its own becomes a finding, and an agent that does not answer is lost; both are out of play.
 */
void round_run(struct prober *prober, const struct traffic *traffic, GArray *flows, bool is_retest);

/* A probe.failed finding without ends. `context` goes before the message. */
struct finding *report_failure(struct prober *prober, const struct failure *failure,
			       const char *context);
