#pragma once

/* Which link drops since the baseline are a device's restart, and no fault of the cable. */

#include "check/check.h"

/* By port, and true at both ends of such a link. It is all false without a trend. Free it. */
bool *find_restarts(const struct run *run);

/* Of struct port_rise: the ports whose error counters rose, or whose link went down, since the last
 * scan. */
GArray *list_rises(const struct run *run);

/* `drops` are the struct port_rise of the recent scans and this one, the oldest first. */
void check_flapping(const struct run *run, const GArray *drops, GPtrArray *findings);
