#pragma once

/* What `ibvet host` prints. */

#include "host/host.h"
#include "report/table.h"

/* Of a struct host_facts. */
extern const struct table host_ports_table;

void write_host(FILE *out, const struct host_facts *host, const GPtrArray *findings,
		struct text_style style);
