#pragma once

/* Which of a snapshot's adapter ports are endpoints, and on which hosts. */

#include "probe/prober.h"

/*
 * By their names: "node01 mlx5_0" is on node01. Of the targets, or of all if there are none.
 * A device chooses its own description, so a name that is not plain is left out.
 */
void add_endpoints_by_name(struct prober *prober, const GArray *targets);

/* By the GUIDs that the agents report, which also gives the checks of their hosts. */
void add_endpoints_by_guid(struct prober *prober, const GArray *targets);
