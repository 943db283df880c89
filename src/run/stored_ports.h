#pragma once

/* Finds the ports that a user names in the stored scans. They may be gone by now. */

#include "store/store.h"

struct stored_ports {
	/* Not a real snapshot: the nodes come from several, and have only a GUID and a name. */
	struct fabric *fabric;
	GArray *selected; /* of bool, by its ports */
};

/*
 * `text` is NODE[:PORT], or a list of hosts such as "gpu[01-08]". A node is taken from the newest
 * scan that has it. A host also gets the adapters that it has lost. Hosts of a list that no scan
 * has are named in a message, and it fails if that is all of them. `name_map` may be NULL. Clear
 * `ports` also after a failure.
 */
bool stored_ports_find(struct stored_ports *ports, struct store *store, GHashTable *name_map,
		       const char *text, GError **error);
void stored_ports_clear(struct stored_ports *ports);
typedef struct stored_ports StoredPorts;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoredPorts, stored_ports_clear)
