#pragma once

/* The channel dependency graph: which exits the packets that come in by a port go on to. */

#include "fabric/fabric.h"

struct turns {
	uint64_t exits[4]; /* a bit for each port number */
};

static inline void turns_add(struct turns *turns, unsigned exit_number)
{
	turns->exits[exit_number / 64] |= UINT64_C(1) << exit_number % 64;
}

/*
 * Returns the exit ports of a short cycle, or an empty array; the caller frees it. `by_entry` is
 * indexed by the port at which packets come in.
 */
GArray *turns_find_cycle(const struct fabric *fabric, const struct turns *by_entry);
