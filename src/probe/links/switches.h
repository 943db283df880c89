#pragma once

/* A switch is a likelier cause than three of its cables. */

#include "probe/links/link_tester.h"

enum {
	FEWEST_FOR_A_SWITCH = 3
};

enum switch_scope {
	SWITCH_ALL_LINKS,
	SWITCH_UPLINKS,
	SWITCH_SCOPES,
};

struct slow_switch {
	GArray *nodes; /* several if the same flows crossed each */
	GArray *channels; /* the suspects that it explains */
	enum switch_scope scope;
	guint record; /* the index of the slow flow that shows it best */
	bool is_confirmed; /* by a flow that ran alone */
};

/*
 * Returns the switches of which every tested link, or uplink, is a suspect, as an array of struct
 * slow_switch, and sets `is_of_switch` in the slow flows. The caller frees the array.
 */
GArray *find_slow_switches(struct link_tester *tester);

static inline struct slow_switch *slow_switch_at(const GArray *switches, guint index)
{
	return &g_array_index(switches, struct slow_switch, index);
}

/*
 * Adds a finding about switches whose links carry so much of what they should, and sets the enum
 * link_status of their channels in `statuses`.
 */
struct finding *report_slow_switch(struct prober *prober, const struct slow_switch *slow,
				   double gbps, double usable, uint8_t *statuses);

/* The same with another message. */
struct finding *add_slow_switch(struct prober *prober, const struct slow_switch *slow,
				const char *message, double gbps, double usable, uint8_t *statuses);
