#pragma once

/* The fewest parts that explain the slow flows. */

#include "probe/links/link_tester.h"

/* One of these parts is at fault, and the flows so far cannot tell which. */
struct cause {
	unsigned count;
	uint32_t parts[2 * MAX_PARTS];
	guint record; /* that shows it best */
	bool is_confirmed; /* by a flow that ran alone */
};

GArray *causes_of(const struct link_tester *tester);

static inline struct cause *cause_at(const GArray *causes, guint index)
{
	return &g_array_index(causes, struct cause, index);
}

/* The endpoint, if the cause is half of a host, perhaps with that host's own cable; else NONE. */
uint32_t cause_host(const struct link_tester *tester, const struct cause *cause);
/* Whether more flows could not make it smaller, or only by telling a host from its cable. */
bool cause_is_single(const struct link_tester *tester, const struct cause *cause);
bool parts_include(const uint32_t *parts, unsigned count, uint32_t part);
