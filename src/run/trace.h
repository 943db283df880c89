#pragma once

#include "finding/finding.h"
#include "route/trace.h"
#include "run/wire.h"

/*
 * Follows the way between two nodes, as the user names them, and reads the counters along it.
 * `wire` is NULL if the snapshot is all there is. Clear the trace also after a failure.
 */
bool trace_between(struct trace *trace, struct wire *wire, struct fabric *fabric, const char *from,
		   const char *to, GError **error);
/* An error if packets are lost, and a warning if the way or its counters are not known. */
enum severity trace_verdict(const struct trace *trace);
void trace_clear(struct trace *trace);
typedef struct trace Trace;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, trace_clear)
