#pragma once

/* Where the forwarding tables take one packet. */

#include "fabric/planes.h"
#include "fabric/tables.h"

enum fate {
	FATE_ONWARD, /* to another switch */
	FATE_DELIVERED,
	FATE_UNKNOWN, /* the table was not read */
	/* The rest are faults. */
	FATE_NO_ENTRY,
	FATE_NO_SUCH_PORT,
	FATE_NO_LINK,
	FATE_NOT_ACTIVE,
	FATE_MISDELIVERED,
	FATE_LOOP,
};

struct step {
	enum fate fate;
	uint32_t exit; /* the port that it leaves by; the switch's port 0 if there is none */
};

/* Returns what becomes of a packet for the end port `destination` that a switch sends to a port. */
static inline struct step route_exit(const struct fabric *fabric, uint32_t node, unsigned number,
				     uint32_t destination)
{
	const struct node *at = node_at(fabric, node);

	if (number == UNKNOWN_ROUTE || number == NO_ROUTE)
		return (struct step){ number == NO_ROUTE ? FATE_NO_ENTRY : FATE_UNKNOWN,
				      at->first_port };
	if (number > at->port_count)
		return (struct step){ FATE_NO_SUCH_PORT, at->first_port };

	uint32_t exit = at->first_port + number;
	const struct port *port = port_at(fabric, exit);

	if (!number)
		return (struct step){ exit == destination ? FATE_DELIVERED : FATE_MISDELIVERED,
				      exit };
	if (port->peer == NONE)
		return (struct step){ FATE_NO_LINK, exit };

	const struct port *peer = port_at(fabric, port->peer);

	if ((port->state && port->state < PORT_ACTIVE) ||
	    (peer->state && peer->state < PORT_ACTIVE))
		return (struct step){ FATE_NOT_ACTIVE, exit };
	if (is_same_end_port(fabric, port->peer, destination))
		return (struct step){ FATE_DELIVERED, exit };
	return (struct step){ node_at(fabric, peer->node)->type == NODE_SWITCH ? FATE_ONWARD
									       : FATE_MISDELIVERED,
			      exit };
}

/* Returns what a switch does with a packet for `lid`, a LID of the end port `destination`. */
static inline struct step route_step(const struct fabric *fabric, uint32_t node, unsigned lid,
				     uint32_t destination)
{
	return route_exit(fabric, node, tables_route(node_at(fabric, node)->tables, lid),
			  destination);
}

/* Returns words that follow "routes" in a message, such as "go round in a circle". */
const char *fate_text(enum fate fate);
const char *fate_name(enum fate fate);

struct path {
	GArray *exits; /* the port by which each link that it crosses is entered */
	enum fate fate;
	uint32_t last; /* if it is not delivered: the port, or the switch's port 0, where it ends */
	bool is_adaptive; /* a switch on it may choose otherwise */
};

/*
 * Follows the tables from one end port to `lid`, a LID of another. Free the result with
 * path_clear().
 */
struct path path_trace(const struct fabric *fabric, uint32_t source, uint32_t destination,
		       unsigned lid);
void path_clear(struct path *path);
