#pragma once

/* Tells whether the same rows are already stored. Private to this folder. */

#include "fabric/cells.h"

/* Takes rows in place of an inserter. */
struct digester {
	struct row row;
	GChecksum *checksum;
};

void digester_begin(struct digester *digester);
/* Free it. */
char *digester_end(struct digester *digester);
