#pragma once

/* Resets the counters of the physical layer. Plugins read them, but cannot send a Set. */

#include "collect/collect.h"

/*
 * Sends each selected port a Set for each kind of counter that its values show it to have.
 * `failures` is by port, and gets a word for why one was not reset.
 */
bool reset_phy_counters(struct transport *transport, const struct collect_options *options,
			struct fabric *fabric, const bool *selected, const char **failures,
			GError **error);
