#pragma once

#include "cli/wire.h"

/*
 * Stores the scan, clears the selected ports (NULL for all), and stores the fabric again as the
 * baseline of the next scan. Nothing is cleared unless what the counters held could be stored.
 */
bool clear_and_record(const struct options *options, struct wire *wire, struct fabric *fabric,
		      const bool *selected, GError **error);
