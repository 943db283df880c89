#pragma once

/* The verdict's lines on shape, routing, partitions, scope, a soak and what was not checked. */

#include "report/report.h"

/* A line for each that the report has. Free the array. */
GPtrArray *describe_structure(const struct run *run);
/* One of those lines. Free it. */
char *describe_routes(const struct route_survey *survey);
char *describe_soak(const struct soak_result *soak);
/* NULL if everything was checked. */
char *describe_gaps(const struct run *run);
/* The histograms of path lengths and of link loads. */
void append_route_histograms(GString *text, const struct run *run);
