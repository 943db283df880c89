#pragma once

#include "run/settings.h"

/*
 * Runs the collector and the plugins on a capture, for all that it holds. If it has several scans
 * or readings of the counters, the result is the last, and `*baseline` the first; else that is
 * NULL.
 */
struct fabric *replay_capture(const struct settings *settings, const char *path,
			      struct fabric **baseline, GError **error);
