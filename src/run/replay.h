#pragma once

#include "run/settings.h"

/* Runs the collector and the plugins on a capture, for all that it holds. */
struct fabric *replay_capture(const struct settings *settings, const char *path, GError **error);
