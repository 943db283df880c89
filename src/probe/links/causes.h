#pragma once

/* The fewest parts that explain the slow flows. */

#include "probe/links/link_tester.h"

/* One of these parts is at fault, and the flows so far cannot tell which. */
struct cause {
	unsigned count;
	uint32_t parts[2 * MAX_PARTS];
	guint record; /* the index of the slow flow that shows it best */
	bool is_confirmed; /* by a flow that ran alone */
};

/*
 * Returns the causes of the tester's slow flows as an array of struct cause. The caller frees it.
 */
GArray *causes_of(const struct link_tester *tester);

static inline struct cause *cause_at(const GArray *causes, guint index)
{
	return &g_array_index(causes, struct cause, index);
}

/*
 * Returns the endpoint if the cause is a host's sending or receiving side, alone or with that
 * host's own cable. Returns NONE otherwise.
 */
uint32_t cause_host(const struct link_tester *tester, const struct cause *cause);
/* Whether the cause is one part, or one host with its own cable. */
bool cause_is_single(const struct link_tester *tester, const struct cause *cause);
