/*
 * The planes of an XDR adapter. OpenSM gives each a LID of its own and routes to it within the
 * plane. Commands see one LID, the first plane's, as they would under NVIDIA's subnet manager.
 */
#pragma once

#include "shared.h"

/* Before a command's request goes to ibsim. `subject` is the port that an SMP is about. */
void planes_readdress(struct packet *question, const struct port *target,
		      const struct port *subject);
void planes_amend(const struct packet *request, struct packet *reply, const struct port *subject);
