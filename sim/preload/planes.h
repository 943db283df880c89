/*
 * The planes of an XDR adapter. OpenSM gives each a LID of its own and routes to it within the
 * plane. Commands see one LID, the first plane's, as they would under NVIDIA's subnet manager.
 */
#pragma once

#include "shared.h"

static inline bool is_adapter_plane(const struct port *port)
{
	return port->plane && !port->on_switch;
}

/* The same port on the switch's first chip. Chips follow each other in the shared state. */
static inline const struct port *on_first_chip(const struct port *port)
{
	return port->on_switch && port->plane ? port - (port->plane - 1L) * (port->last_number + 1)
					      : port;
}

/* Before a command's request goes to ibsim. `subject` is the port that an SMP is about. */
void planes_readdress(struct packet *question, const struct port *target,
		      const struct port *subject);
void planes_amend(const struct packet *request, struct packet *reply, const struct port *subject);
/* The entry for a LID in a switch's table, as commands see it. `chip` is its port 0. */
int planes_route(const struct port *chip, uint64_t lid);
