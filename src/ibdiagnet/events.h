#pragma once

/* From what ibvet found to ibdiagnet's events. */

#include "finding/rules.h"
#include "ibdiagnet/dump.h"

/* Takes findings that have not been triaged: ibdiagnet lists every symptom. */
void events_add_findings(struct dump *dump, const GPtrArray *findings);

/* After clearing: the ports in scope that were not cleared. */
void events_add_uncleared(struct dump *dump);
/*
 * After the last sample: each count that reaches its explicit threshold, and each error counter
 * that rose. ibvet's own findings are by cable and by the hour; these are by port and counter.
 */
void events_add_counts(struct dump *dump, const struct rules *rules);
