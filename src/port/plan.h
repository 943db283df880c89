#pragma once

/* What `ibvet port` is about to do: to which port, at what cost, and how it is undone. */

#include "mad/subnet.h"
#include "route/impact.h"
#include "run/settings.h"

enum port_action {
	ACTION_DISABLE,
	ACTION_ENABLE,
	ACTION_RESET,
	ACTION_SPEED
};

struct port_plan {
	enum port_action action;
	const char *named; /* the port as the user gave it */
	const char *reason; /* for the record, or NULL */
	enum speed limit; /* of ACTION_SPEED */
	struct fabric *fabric; /* which it owns */
	uint32_t port; /* that takes the Set */
	bool is_other_end; /* than the one that was named */
	struct impact *impact; /* NULL without a peer */
	struct port before;
	struct port_setting setting;
	bool is_needless;
	struct rate rate; /* that the link should have afterwards; zeros if unknown or none */
	GPtrArray *costs, *objections; /* sentences; only --force overrides the latter */
	char *undo; /* or NULL */
};

/* The steps, in this order. Between the last two, the caller reads the port into `before`. */
bool port_plan_parse(struct port_plan *plan, char **words, guint count, GError **error);
bool port_plan_choose(struct port_plan *plan, const struct settings *settings,
		      struct fabric *fabric, GError **error);
bool port_plan_complete(struct port_plan *plan, const struct settings *settings, GError **error);
/* The part of that which fills `costs` and `objections`. */
void port_plan_weigh(struct port_plan *plan);

/* "Active, 4x HDR; enables SDR,DDR". Free it. */
char *port_state_text(const struct port_plan *plan, const struct port *port);
const char *port_action_name(enum port_action action);

/* The one that its Set asks for. */
unsigned port_plan_physical_state(const struct port_plan *plan);
void port_plan_clear(struct port_plan *plan);
typedef struct port_plan PortPlan;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PortPlan, port_plan_clear)
