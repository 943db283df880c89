#pragma once

/* Clearing counters without losing what they held. */

#include "run/scan.h"

struct clearing {
	const bool *selected; /* by port; NULL for all */
	bool errors_only;
	scan_listener *listen;
};

/*
 * Stores the scan, clears the ports, and stores the fabric again as the baseline of the next scan.
 * Nothing is cleared unless what the counters held could be stored.
 */
bool clear_and_record(const struct settings *settings, struct wire *wire, struct fabric *fabric,
		      struct clearing clearing, GError **error);
/* Afterwards: notes that these links were cleared by name, as after a repair. */
bool record_repair(const struct settings *settings, const struct fabric *fabric,
		   const bool *selected, GError **error);

/* As fabric_select_links(), where `text` may also be a host list. */
bool select_links_or_hosts(const struct fabric *fabric, const char *text, bool *selected,
			   GError **error);
