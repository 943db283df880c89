/* What the management agent of a real device does and ibsim's does not. */
#pragma once

#include "shared.h"

/* Passes a request to ibsim under a tag. Returns false if the device would stay silent. */
bool agent_ask(const struct packet *request, uint16_t tag);

/* Turns ibsim's reply into the device's. */
void agent_amend(const struct packet *request, struct packet *reply);
void agent_patch(const struct port *port, int attribute, uint8_t data[SMP_DATA_SIZE]);
/* In place of all that, in a fabric that is a capture. Returns whether there is a reply. */
bool agent_replay(const struct packet *request, struct packet *reply);
