#pragma once

#include "probe/prober.h"

/*
 * Turns the targets and their agents' reports into endpoints, each with a rail and a port in the
 * snapshot, which gains a node for each that it lacks, and checks the hosts. Fails only for a
 * target on this machine that cannot be used.
 */
bool choose_endpoints(struct prober *prober, GError **error);
