#pragma once

/* Clearing counters without losing what they held. */

#include "run/scan.h"

struct clearing {
	const bool *selected; /* by port; NULL for all */
	bool errors_only;
	scan_listener *listen;
	const char **phy_failures; /* as of clear_phy(); or NULL to have them counted in a notice */
};

/*
 * Stores the scan, clears the ports, and stores the fabric again as the baseline of the next scan.
 * With --phy, that includes the physical layer. Nothing is cleared unless what the counters held
 * could be stored.
 */
bool clear_and_record(const struct settings *settings, struct wire *wire, struct fabric *fabric,
		      struct clearing clearing, GError **error);
/*
 * Resets the physical layer's counters of the selected ports that have a cable, and reads them
 * again. The snapshot must have been read with SCAN_PHY. `failures` is by port, and gets a word for
 * why one was not reset.
 */
bool clear_phy(struct wire *wire, struct fabric *fabric, const bool *selected,
	       const char **failures, GError **error);
/* Afterwards: notes that these links were cleared by name, as after a repair. */
bool record_repair(const struct settings *settings, const struct fabric *fabric,
		   const bool *selected, GError **error);

/* As fabric_select_links(), where `text` may also be a host list. */
bool select_links_or_hosts(const struct fabric *fabric, const char *text, bool *selected,
			   GError **error);
