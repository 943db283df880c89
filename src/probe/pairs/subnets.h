#pragma once

/*
 * Two fabrics often have the same prefix and master's LID, so a storage port can land on a compute
 * rail. Only traffic tells them apart.
 */

#include "probe/prober.h"

/*
 * Sends a few packets between the neighbours on each rail. If some do not arrive, finds what
 * reaches what, and moves the endpoints that belong to another rail's subnet there.
 */
void regroup_rails_by_reach(struct prober *prober);
