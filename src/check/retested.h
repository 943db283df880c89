#pragma once

/* Whether a probe's figures show that an endpoint no longer has a fault that was found earlier. */

#include "finding/finding.h"
#include "traffic/probing.h"

/* Returns a table from each endpoint's port to a GPtrArray of its figures. The caller frees it. */
GHashTable *index_figures(const struct probing *probing);
/* `figures` are those of the endpoint at the earlier finding's end, which is at this port. */
bool figures_clear(const struct probing *probing, const GPtrArray *figures, uint32_t port,
		   const struct finding *earlier);
