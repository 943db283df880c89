#pragma once

/* Scans of every subnet that this host is on. */

#include "run/scan.h"

/*
 * Of struct run, one for each subnet, with its report files in a folder named after its local port.
 * `*is_partial` says that some subnet could not be scanned. Fails if none could.
 */
GPtrArray *run_all_subnets(const struct settings *settings, bool *is_partial, GError **error);
