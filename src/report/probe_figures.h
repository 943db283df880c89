#pragma once

/* A probe's figures, summed up for the table in the verdict and for the page's chart. */

#include "run/run.h"

/* Of one test at one size, on all rails. Retests and figures from shared links are left out. */
struct figure_summary {
	enum traffic_test test;
	uint32_t bytes;
	bool uses_all_rails;
	float lowest, median, highest;
	float worst, p99_us; /* the worst that any pair had */
	float usable_gbps; /* the median; 0 if unknown */
};

/* Returns struct figure_summary, in the order in which the tests began. The caller frees it. */
GArray *summarize_figures(const struct probing *probing);

static inline struct figure_summary *figure_summary_at(const GArray *summaries, guint index)
{
	return &g_array_index(summaries, struct figure_summary, index);
}

/* Whether it has a figure, but one that other flows on its link held down. */
static inline bool is_set_aside(const struct measurement *measurement)
{
	return measurement->is_shared && has_figure(measurement);
}
