#pragma once

/*
 * XDR's planes. A Quantum-3 switch is four chips, and each lane of a cable is a link of its own to
 * one of them. An adapter shows a port for each plane, and these share one GUID and one LID.
 * A snapshot holds the planes apart, as the wire gives them; see joined.h for whole cables.
 */

#include "fabric/fabric.h"

enum {
	FRONT_PORTS = 144 /* a chip's ports after these are for management and the other chips */
};

/* The planes of one port, from the first. A plane whose chip is not in the snapshot is NONE. */
struct planes {
	unsigned count;
	uint32_t ports[MAX_PLANES];
};

/* Sets the nodes' fields for planes. The nodes and managers must have their final order. */
void fabric_find_planes(struct fabric *fabric);

/* From 1; 0 for an ordinary port. */
unsigned plane_of(const struct fabric *fabric, uint32_t port);
/* An ordinary port is its own only plane. */
struct planes planes_of(const struct fabric *fabric, uint32_t port);
/* The plane that stands for the whole port: its first that is in the snapshot. NONE for NONE. */
uint32_t lead_plane(const struct fabric *fabric, uint32_t port);
/* The port's first plane that has a link, or NONE. */
uint32_t linked_plane(const struct fabric *fabric, uint32_t port);
/* Whether a port with planes has no link on the plane that this chip is part of. */
bool lacks_plane_of(const struct fabric *fabric, uint32_t port, uint32_t chip);
/* The chip that stands for a whole switch; any other node is its own. */
uint32_t lead_chip(const struct fabric *fabric, uint32_t node);
/* Whether a link joins two chips of one such switch, or a chip and the switch's router. */
bool link_joins_chips(const struct fabric *fabric, uint32_t port);
/* The plane of the chip that has this description, such as "MF0;leaf1:Q3400_RA/U3"; else 0. */
unsigned plane_in_description(const char *description);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_each_plane(fabric, port, each) \
	for (uint32_t each##_at = 0, each; (each = next_plane(fabric, port, &each##_at)) != NONE;)
/* NOLINTEND(bugprone-macro-parentheses) */

uint32_t next_plane(const struct fabric *fabric, uint32_t port, uint32_t *cursor);

/* Whether two ports are one, or planes of one adapter's port, so that a packet may take either. */
static inline bool is_same_end_port(const struct fabric *fabric, uint32_t a, uint32_t b)
{
	const struct port *x = port_at(fabric, a), *y = port_at(fabric, b);

	return a == b ||
	       (x->node == y->node && x->guid && x->guid == y->guid && x->lid == y->lid &&
		x->rate.lanes <= 2 && y->rate.lanes <= 2) ||
	       (x->node == y->node && !on_switch(fabric, a) &&
		lead_plane(fabric, a) == lead_plane(fabric, b));
}
