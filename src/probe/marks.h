#pragma once

/* What a measurement must reach. */

#include "probe/prober.h"

/*
 * What a healthy host may be left with while it sends and receives at once: on PCIe, the requests
 * and acknowledgements of each direction then queue among the data of the other.
 */
#define TWO_WAY_SHARE 0.9

/* What a link of this data rate can deliver of messages; an `mtu` of 0 is the largest. */
double link_usable_gbps(double gbps, unsigned mtu);
/* The lower of that and what the PCIe path can; 0 if the link's rate is unknown. */
double endpoint_usable_gbps(const struct endpoint *endpoint, unsigned mtu);
/* The lower of both ends', or what the user expects. 0 if unknown, and for latency. */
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

/* The medians of like measurements. */
struct pass_marks {
	const struct prober *prober;
	GHashTable *medians;
	bool ignores_usable_rate;
};

/* For sorting figures. */
int compare_floats(const void *a, const void *b);

/* From the measurements `first` up to `end`, which are of one test and size. */
struct pass_marks marks_new(const struct prober *prober, uint32_t first, uint32_t end);
void marks_clear(struct pass_marks *marks);

/* The stricter of the two that apply. */
struct pass_mark mark_for(const struct pass_marks *marks, const struct measurement *measurement);
/* Under 1 if it misses the mark; the lower, the worse. */
double score_of(const struct measurement *measurement, struct pass_mark mark);

/* Among hundreds of flows, noise alone makes a few miss their mark narrowly twice in a row. */
enum {
	TRIES_FOR_A_NEAR_MISS = 5
};

bool is_near_miss(const struct prober *prober, double score);

/* "the pass mark is 184.2 Gb/s, 95% of the usable 193.9". Free it. */
char *describe_mark(const struct measurement *measurement, struct pass_mark mark);
/* Rounded as in text. */
void finding_add_figure(struct finding *finding, const char *key, double figure);
void finding_add_measurement(struct finding *finding, const struct measurement *measurement,
			     struct pass_mark mark);
