#pragma once

/* Writes the findings about slow hosts and pairs. */

#include "probe/marks.h"

/* A measurement that missed its mark. */
struct miss {
	struct measurement measurement; /* without a figure if there was none */
	struct pass_mark mark;
};

struct host_misses {
	struct miss sending, receiving, latency;
};

/* Adds one finding for all of an endpoint's misses, or none if it has no miss. */
void report_slow_host(struct prober *prober, uint32_t endpoint, const struct host_misses *misses);
/*
 * Adds findings for an array of struct miss. If `hosts_are_cleared`, the hosts were fast with other
 * partners, and pairs that share a leaf and an endpoint become one finding.
 */
void report_slow_pairs(struct prober *prober, const GArray *misses, bool hosts_are_cleared);
/* Adds one finding for endpoints that are all slow. `best` is the best of their flows. */
void report_all_slow(struct prober *prober, const GArray *endpoints, const struct miss *best);
/*
 * Reports flows that were slow only beside others: `cleared` of them were fast alone, and `untried`
 * more were not retested.
 */
void report_collisions(struct prober *prober, unsigned cleared, unsigned untried);
/* Reports slow flows that were not retested, and so may have a real fault. */
void report_untried(struct prober *prober, unsigned untried);
