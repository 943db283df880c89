/* Adaptive routing's port groups, which ibsim lacks. They follow from the routes that OpenSM set.
 */
#pragma once

#include "shared.h"

/* A subnet manager has looked at this port. Groups do not change with the cabling until it has. */
void adaptive_note_sweep(struct port *port);
/* Fills in the reply to a Get. Returns false if that switch has no such attribute. */
bool adaptive_answer(const struct port *port0, const struct packet *request,
		     uint8_t data[SMP_DATA_SIZE]);
