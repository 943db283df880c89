#pragma once

#include "probe/links/survey.h"

/* What is known of the fabric before a probe of hosts. */
struct known_fabrics {
	GPtrArray *snapshots; /* perhaps none, and perhaps without forwarding tables */
	/* If it can read counters, the first snapshot is of the live fabric. */
	struct link_request live;
};

/*
 * Tests the targets with each other and, as far as a snapshot has their routes, the links between
 * them. It needs no management access. Returns the snapshot that the findings refer to, which is
 * taken out of the known ones or made anew; or NULL on failure.
 */
struct fabric *probe_pairs(const struct probe_request *request, const struct known_fabrics *known,
			   struct probe_result *result, GError **error);
