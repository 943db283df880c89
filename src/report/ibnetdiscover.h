#pragma once

/* ibdiagnet writes ibnetdiscover's records too, with other blanks and with labels. */

#include "fabric/fabric.h"

#include <stdio.h>

struct ibnetdiscover_dialect {
	const char *after_keyword, *after_port, *after_guid;
	const char *before_comment;
	const char *before_own_lid; /* in its place, on the port of an adapter or router */
	struct label (*port_label)(const struct fabric *fabric, uint32_t port); /* or NULL */
};

void write_ibnetdiscover_node(FILE *out, const struct fabric *fabric, uint32_t index,
			      const struct ibnetdiscover_dialect *dialect);
