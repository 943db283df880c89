#pragma once

/* Which link drops since the baseline are no fault of the cable. */

#include "check/check.h"

enum drop_cause {
	DROP_UNEXPLAINED, /* or there was none */
	DROP_BY_HOST, /* which restarted */
	DROP_BY_SWITCH,
	DROP_BY_REPAIR, /* the link is back, is faster than before, or has a new part */
};

/*
 * An enum drop_cause for each port, the same at both ends of a link. Port 0 of a switch that has
 * restarted has DROP_BY_SWITCH. `trend` may be NULL. Free it.
 */
uint8_t *explain_drops(const struct run *run, const struct trend *trend);

/*
 * Of struct port_rise: the ports whose errors rose, or whose link went down, since the last scan.
 */
GArray *list_rises(const struct run *run);

/* In less time than this, one stray error would exceed any hourly limit. */
enum {
	SHORTEST_INTERVAL_S = 60
};

/* Scans that follow each other sooner share one allowance. `rises` are theirs, up to this one. */
void check_last_minute(const struct run *run, const GArray *rises, GPtrArray *findings);
/* `drops` are the struct port_rise of the recent scans and this one, the oldest first. */
void check_flapping(const struct run *run, const GArray *drops, GPtrArray *findings);
