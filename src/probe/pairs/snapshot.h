#pragma once

/* The snapshot that a probe of hosts takes its routes from. */

#include "probe/pairs/pairs.h"
#include "probe/prober.h"

/*
 * Returns the index of the snapshot that has most of the hosts' ports, or NONE if none has two.
 * `lids_differ` is set if an agent says that one of those ports has another LID by now.
 */
guint choose_snapshot(const struct prober *prober, const GPtrArray *snapshots, bool *lids_differ);

/*
 * Adds the endpoints of a dry run, which asks no host. They are those that the snapshot has under
 * the hosts' names, or else one for each target.
 */
void assume_endpoints(struct prober *prober);
