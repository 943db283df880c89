#pragma once

/* One port through the stored scans. */

#include "fabric/fabric.h"

struct moment {
	int64_t scan, time_us;
	bool is_linked;
	struct rate rate;
	/*
	 * Since the moment before, of the counters below HISTORY_COUNTER_COUNT. A reset fakes none.
	 */
	uint64_t rises[HISTORY_COUNTER_COUNT];
	struct counters counters;
};

struct timeline {
	uint32_t port; /* in the snapshot at hand */
	GArray *moments; /* the oldest first */
};
