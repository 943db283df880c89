#pragma once

/* The cycles of a directed graph. */

#include "fabric/fabric.h"

struct edge {
	uint32_t from, to;
};

/* Vertices that can all reach each other are a component. Cycles of two components share nothing.
 */
struct cycles {
	GPtrArray *examples; /* for each component a short cycle, as a GArray of vertices */
	uint32_t *component_of; /* by vertex: an index into that, or NONE if it is on no cycle */
};

/* No edge may lead from a vertex to itself. Free the result with cycles_clear(). */
struct cycles cycles_find(const GArray *edges, uint32_t vertex_count);
void cycles_clear(struct cycles *cycles);
