#pragma once

/* What the checks share. */

#include "nvidia.h"

enum {
	MESSAGE_SIZE = 320,
	/* The room that counts as a margin of 100%. */
	AMPLE_DB = 6,
	AMPLE_DEGREES = 20,
	AMPLE_DECADES = 2,
	AMPLE_SYMBOLS = 8,
};

extern const struct ibvet_check ber_check, fec_margin_check, power_check;

void check_ber(struct ibvet_scan *scan, uint32_t port);
void check_histogram(struct ibvet_scan *scan, uint32_t port);
void check_light(struct ibvet_scan *scan, uint32_t port);

static inline double number(struct ibvet_scan *scan, uint32_t port, const char *name)
{
	return scan->api->get_number(scan, port, name);
}

static inline double decibels(double ratio)
{
	return 10 * log10(ratio);
}

/* A distance that the rules demand from a module's limit. "off" demands none. */
static inline double least_margin(struct ibvet_scan *scan, const char *key)
{
	double margin = scan->api->get_setting(scan, "phy", key);

	return isfinite(margin) ? fmax(margin, 0) : 0;
}

/* `share` is of ample room. The margin is negative exactly where a check reports a fault. */
static inline void report_margin(struct ibvet_scan *scan, uint32_t port, const char *measure,
				 double share, bool is_fault, const char *message)
{
	scan->api->report_margin(scan, port, measure,
				 is_fault ? fmin(100 * share, -1) : fmax(100 * share, 0), message);
}

struct span {
	char text[32];
};

static inline struct span span_of(double seconds)
{
	struct span span;

	if (seconds < 120)
		snprintf(span.text, sizeof(span.text), "%.0f s", ceil(seconds));
	else if (seconds < 7200)
		snprintf(span.text, sizeof(span.text), "%.0f min", seconds / 60);
	else
		snprintf(span.text, sizeof(span.text), "%.0f h", seconds / 3600);
	return span;
}
