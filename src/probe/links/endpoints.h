#pragma once

/* Which of a snapshot's adapter ports are endpoints, and on which hosts. */

#include "probe/prober.h"

/*
 * Adds the targets' ports as endpoints, or all ports if there is no target. A port's host is taken
 * from its node's name: "node01 mlx5_0" is on node01. A device chooses its own description, so
 * names that fail is_plain_name() are left out.
 */
void add_endpoints_by_name(struct prober *prober, const GArray *targets);

/* Adds as endpoints the ports whose GUIDs the targets' agents report, and checks those hosts. */
void add_endpoints_by_guid(struct prober *prober, const GArray *targets);
