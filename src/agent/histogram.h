#pragma once

/* Any number of durations in a fixed space, each to within 0.2%. */

#include <stdint.h>

enum {
	HISTOGRAM_STEP_BITS = 8, /* steps from one power of two to the next */
	HISTOGRAM_RANGE_BITS = 42, /* over an hour */
	HISTOGRAM_BUCKETS = (HISTOGRAM_RANGE_BITS - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS,
};

struct histogram {
	uint64_t count, worst_ns;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t ns);
/* Returns a quantile in nanoseconds; a `fraction` of 0.5 gives the median. */
uint64_t histogram_quantile(const struct histogram *histogram, double fraction);
