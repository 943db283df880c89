#pragma once

#include "probe/prober.h"

enum {
	/* A larger share of hosts with slower or fewer adapters is a design, not a fault. */
	ODD_ONE_IN = 10,
	FEWEST_TO_COMPARE = 4,
};

/*
 * Turns the targets and their agents' reports into endpoints, each with a rail and a node in the
 * snapshot, and checks the hosts. Fails only for a target on this machine that cannot be used.
 */
bool choose_endpoints(struct prober *prober, GError **error);
