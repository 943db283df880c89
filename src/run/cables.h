#pragma once

/* The readings that `ibvet cables` ranks. */

#include "run/scan.h"

/*
 * A run that is neither judged nor stored: the physical layer of the live fabric or of --from,
 * compared with the scan before it. A history stands for its last scan with --phy.
 */
struct run *run_for_cables(const struct settings *settings, GError **error);
