#pragma once

/* The light that lanes used to receive, so that a slow loss shows however often scans are made. */

#include "fabric/fabric.h"

/*
 * Gives each lane in `fabric` the value best_rx_power_mw_laneN, from the last snapshot that read
 * modules. A port starts afresh if it has another peer, or either end another module.
 */
void carry_best_light(const struct fabric *older, struct fabric *fabric);
