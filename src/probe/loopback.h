#pragma once

/*
 * A host that sends to itself needs no partner and no cable. Some adapters do that slowly though
 * they are sound, so only a fast figure, or a difference between hosts, proves anything.
 */

#include "probe/round.h"

/* Has all these endpoints send to themselves at once. Returns the flows; the caller frees them. */
GArray *run_loopbacks(struct prober *prober, const struct traffic *traffic, const GArray *endpoints,
		      bool uses_all_rails);
/* Returns a flow's figure, or 0 if it has none. */
double figure_of_flow(const struct prober *prober, const struct flow *flow);
