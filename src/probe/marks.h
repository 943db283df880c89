#pragma once

/* Pass marks: the figure that a measurement must reach. */

#include "probe/prober.h"

/*
 * The share of its rate that a healthy host keeps while it sends and receives at once. On PCIe, the
 * requests and acknowledgements of each direction then queue among the data of the other.
 */
#define TWO_WAY_SHARE 0.9

/* Returns a link's data rate less the overhead of packets. An `mtu` of 0 stands for the largest. */
double link_usable_gbps(double gbps, unsigned mtu);
/*
 * Returns the usable rate of an endpoint's link or of its PCIe path, whichever is lower; 0 if the
 * link's rate is unknown.
 */
double endpoint_usable_gbps(const struct endpoint *endpoint, unsigned mtu);
/*
 * Returns the rate given with --expect, or else the usable rate of the measurement's slower
 * endpoint. Returns 0 if that is unknown, and for a test of latency.
 */
double usable_gbps(const struct prober *prober, const struct measurement *measurement);

enum mark_basis {
	BASIS_USABLE,
	BASIS_MEDIAN,
	BASIS_BEST,
};

struct pass_mark {
	double limit; /* in the measurement's unit; 0 if there is nothing to judge by */
	double reference, factor; /* whose product it is */
	enum mark_basis basis; /* what the reference is */
};

/* The figures of one test, grouped by distance and usable rate, for taking medians. */
struct pass_marks {
	const struct prober *prober;
	GHashTable *medians;
	bool ignores_usable_rate;
};

/* Orders floats for g_array_sort(), lowest first. */
int compare_floats(const void *a, const void *b);

/*
 * Groups the measurements from index `first` up to but not including `end`, which must be of one
 * test and size. Free the result with marks_clear().
 */
struct pass_marks marks_new(const struct prober *prober, uint32_t first, uint32_t end);
void marks_clear(struct pass_marks *marks);

/*
 * Returns a measurement's pass mark: a share of the usable rate or of the median of its group,
 * whichever is stricter.
 */
struct pass_mark mark_for(const struct pass_marks *marks, const struct measurement *measurement);
/*
 * Returns how a figure compares with its mark: under 1 is a miss, and lower is worse. Returns
 * infinity if there is no mark.
 */
double score_of(const struct measurement *measurement, struct pass_mark mark);

/* Among hundreds of flows, noise alone makes a few miss their mark narrowly twice in a row. */
enum {
	TRIES_FOR_A_NEAR_MISS = 5
};

/* Whether a score misses the mark by no more than the noise that the rules allow. */
bool is_near_miss(const struct prober *prober, double score);

/* Returns "the pass mark is 184.2 Gb/s, 95% of the usable 193.9". The caller frees it. */
char *describe_mark(const struct measurement *measurement, struct pass_mark mark);

/* What a test's figures are called in an agent's reply and in the evidence of a finding. */
struct figure_keys {
	const char *figure, *worst, *pass_mark;
};

const struct figure_keys *figure_keys_of(enum traffic_test test);
/* Adds a number to the evidence, rounded as it is in messages. */
void finding_add_figure(struct finding *finding, const char *key, double figure);
/* Adds the test, size, figure and pass mark to the evidence, and sets the finding's weight. */
void finding_add_measurement(struct finding *finding, const struct measurement *measurement,
			     struct pass_mark mark);
