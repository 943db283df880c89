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
/* Returns the same for an endpoint's PCIe path; 0 if that is unknown. */
double pcie_usable_gbps(const struct endpoint *endpoint);
/*
 * Returns the usable rate of an endpoint's link or of its PCIe path, whichever is lower; 0 if the
 * link's rate is unknown.
 */
double endpoint_usable_gbps(const struct endpoint *endpoint, unsigned mtu);
/* Returns the rate given with --expect, or else the endpoint's usable rate. */
double own_usable_gbps(const struct prober *prober, uint32_t endpoint, unsigned mtu);
/*
 * Returns the rate given with --expect, or else the usable rate of the measurement's slower
 * endpoint. Returns 0 if that is unknown, and for a test of latency.
 */
double usable_gbps(const struct prober *prober, const struct measurement *measurement);

/* The measurements of one test whose hardware allows the same rate, or that are as far apart. */
struct pair_kind {
	GArray *measurements; /* their indices, the worst figure first */
	double level_gbps; /* stands for the usable rate if all fall short of that alike; or 0 */
};

/* The first tries of one test, by kind. Figures from shared links are left out. */
struct pass_marks {
	struct prober *prober;
	GHashTable *kinds;
};

/* Orders floats for g_array_sort(), lowest first. */
int compare_floats(const void *a, const void *b);

/*
 * Groups the measurements from index `first` up to but not including `end`, which must be of one
 * test and size. Free the result with marks_clear().
 */
struct pass_marks marks_new(struct prober *prober, uint32_t first, uint32_t end);
void marks_clear(struct pass_marks *marks);

/* Returns a usable rate, or what stands for it since all of its kind fall short of it. */
double marks_expected_gbps(const struct pass_marks *marks, double usable);
/* Returns the pass mark that this gives to the mean of so many runs; 0 tries give no margin. */
struct pass_mark marks_absolute(const struct pass_marks *marks, double usable, unsigned tries);
/*
 * Returns a measurement's pass mark: a share of the usable rate or of the median of its kind,
 * whichever is stricter, less a margin for noise.
 */
struct pass_mark mark_for(const struct pass_marks *marks, const struct measurement *measurement);
/*
 * Returns how a figure compares with its mark: under 1 is a miss, and lower is worse. Returns
 * infinity if there is no mark.
 */
double score_of(const struct measurement *measurement, struct pass_mark mark);

/* Notes the mark in the measurement, and sets its status. Returns whether it is slow. */
bool apply_mark(struct measurement *measurement, struct pass_mark mark);
/* Says that a figure is not the pair's own, and so misses no mark. */
void set_shared(struct measurement *measurement);
/* A round_scorer, whose context is a struct pass_marks. */
void score_by_marks(void *marks, const GArray *flows, double *scores);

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
