#pragma once

/* The bytes that a test moves, and how they lie in a buffer. */

#include "agent/failure.h"

#include <stdint.h>

/* Small messages take turns in several slots, or the adapter would wait for one cache line. */
struct payload_layout {
	size_t bytes, stride;
	unsigned slots;
};

struct payload_layout payload_layout_for(size_t bytes);

static inline size_t payload_span(const struct payload_layout *layout)
{
	return layout->stride * layout->slots;
}

/* Writes the same message, which `seed` determines, into each slot. */
void payload_fill(uint8_t *buffer, const struct payload_layout *layout, uint32_t seed);
/*
 * Checks a buffer that was all zeros before the test: at least one slot must hold the message of
 * `seed`, and every other must hold it too or be untouched.
 */
bool payload_verify(const uint8_t *buffer, const struct payload_layout *layout, uint32_t seed,
		    struct end_failure *failure);
