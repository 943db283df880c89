#pragma once

/* Which of the plugins' readings it takes to close a problem of the physical layer. */

#include "check/check.h"

/*
 * Whether the scan lacks the reading that an earlier finding came from. `port` is its first end:
 * the far end of a cable cannot tell of this one's errors, light or heat.
 */
bool lacks_phy_reading(const struct fabric *fabric, const struct finding *earlier, uint32_t port);
