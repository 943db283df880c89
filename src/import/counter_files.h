#pragma once

/* Counters as ibdiagnet's .pm file, ibqueryerrors and perfquery give them. */

#include "fabric/fabric.h"

/*
 * Adds the counters to the ports of a finished snapshot; of two counts, the larger stays. It
 * overwrites `text`.
 */
bool import_counters(const char *path, char *text, struct fabric *fabric, GError **error);
