#pragma once

/* What `ibvet trace` prints. */

#include "report/table.h"
#include "route/trace.h"

/* Of a struct trace. */
extern const struct table paths_table, hops_table;

void write_trace(FILE *out, const struct trace *trace);
