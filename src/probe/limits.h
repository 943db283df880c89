#pragma once

/* An endpoint is judged by its own link and PCIe path, so one with a narrow slot would pass. */

#include "probe/prober.h"

/* Reports the endpoints whose link or PCIe path allows less than those of the others on a rail. */
void report_odd_limits(struct prober *prober);
