#pragma once

/* The values of `ibvet probe`'s options. */

#include "probe/probe.h"

/* "write_bw,read_lat" or "all" */
bool parse_tests(const char *text, unsigned *tests, GError **error);
/* "2,64K,1MiB", where "4K-1M" is a sweep. It keeps `sizes` rising. */
bool parse_sizes(const char *text, GArray *sizes, GError **error);
bool parse_pattern(const char *text, enum pattern *pattern, GError **error);
bool parse_gbps(const char *text, double *gbps, GError **error);
bool parse_pkey(const char *text, uint16_t *pkey, GError **error);
bool parse_mtu(const char *text, uint16_t *mtu, GError **error);
