#pragma once

/* The findings about what was slow, also when it ran alone. */

#include "probe/marks.h"

/* A measurement that missed its mark. */
struct miss {
	struct measurement measurement; /* without a figure if there was none */
	struct pass_mark mark;
};

struct host_misses {
	struct miss sending, receiving, latency;
};

/* Nothing, if there was no miss. */
void report_slow_host(struct prober *prober, uint32_t endpoint, const struct host_misses *misses);
/* With `hosts_are_cleared`, pairs that share a leaf and an endpoint become one group. */
void report_slow_pairs(struct prober *prober, const GArray *misses, bool hosts_are_cleared);
/* `best` is the best of all their flows. */
void report_all_slow(struct prober *prober, const GArray *endpoints, const struct miss *best);
/* `cleared` flows were fast alone, and `untried` more were not retested. */
void report_collisions(struct prober *prober, unsigned cleared, unsigned untried);
/* Slow flows that may be more than that. */
void report_untried(struct prober *prober, unsigned untried);
