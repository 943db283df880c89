#pragma once

/*
 * A snapshot as its cables show it. The planes of a cable are one link between their lead planes,
 * with the sum of their lanes and counters. The other planes have no link, and neither have the
 * ports inside such a switch. Nodes and ports keep their indices.
 */

#include "fabric/planes.h"

/* Joins the planes in place, until fabric_split(). Nodes may be added in between. */
void fabric_join(struct fabric *fabric);
void fabric_split(struct fabric *fabric);
/* After new counters were read into fabric_apart(). */
void fabric_sum_counters(struct fabric *fabric);
/* A joined snapshot with its planes apart. The result borrows everything. */
struct fabric fabric_apart(const struct fabric *fabric);

/* A joined copy that borrows all but its ports and counters. It costs nothing without planes. */
struct fabric *joined_new(const struct fabric *fabric);
void joined_free(struct fabric *joined);
typedef struct fabric Joined;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Joined, joined_free)

/* With the planes apart: the lead plane that most planes of this port are cabled to, or NONE. */
uint32_t cable_peer(const struct fabric *fabric, uint32_t port);
/* Marks the other planes of each port that is marked. */
void mark_all_planes(const struct fabric *fabric, bool *marks);

/* A chip that a joined snapshot leaves without links. */
static inline bool is_later_chip(const struct fabric *fabric, uint32_t node)
{
	return lead_chip(fabric, node) != node;
}
