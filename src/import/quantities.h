#pragma once

/* Rates and times as people type them. */

#include "fabric/rate.h"

/* The values of `speed`, `lane_rate` and `width`, in a file or as options. */
bool parse_speed(const char *text, struct rate *rate, GError **error);
bool parse_lane_rate(const char *text, struct rate *rate, GError **error);
bool parse_width(const char *text, struct rate *rate, GError **error);

enum {
	MAX_AGE_DAYS = 36500
};

/* Reads "90", "90s", "1.5h" or "1h30m" as seconds. Fails for more than `max_days`. */
bool parse_time_up_to(const char *text, unsigned max_days, double *seconds, GError **error);
