#pragma once

/* Changing a port: only with consent, on record, and checked afterwards. */

#include "finding/finding.h"
#include "port/plan.h"

struct port_result {
	const char *name; /* the history stores it */
	enum severity severity;
	const char *sentence; /* NULL where an error says it */
};

struct port_outcome {
	const struct port_result *result; /* NULL if it failed before there was a whole plan */
	char *after; /* NULL if the port was not read back; else free it */
	bool was_tried;
};

struct port_consent {
	bool to_change;
	bool despite_objections;
};

/* What becomes of a complete plan if it is not to be carried out; else NULL. It may set `error`. */
const struct port_result *port_result_without_change(const struct port_plan *plan,
						     struct port_consent consent, GError **error);
/* What a port's state after the change means. */
const struct port_result *port_result_after_change(const struct port_plan *plan,
						   const struct port *after);

/* Scans, completes a plan that was parsed, shows it to `announce`, and carries it out if it may. */
struct port_outcome port_change(struct port_plan *plan, const struct settings *settings,
				struct port_consent consent,
				void (*announce)(const struct port_plan *plan), GError **error);
