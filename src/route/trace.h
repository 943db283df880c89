#pragma once

/* The way between two ports, there and back. */

#include "route/path.h"

struct trace_end {
	uint32_t port;
	unsigned lid;
};

struct direction {
	const char *name;
	struct trace_end from, to;
	struct path path;
};

struct trace {
	const struct fabric *fabric;
	struct direction directions[3]; /* ended by one without a name */
};

static inline uint32_t path_exit_at(const struct path *path, guint hop)
{
	return g_array_index(path->exits, uint32_t, hop);
}
