/* NVIDIA's vendor class, and the vendor SMPs by which its tools reach registers. */
#pragma once

#include "shared.h"

/* `reply` starts as a copy of the request, whose method this was. Returns the MAD's status. */
int vendor_answer(struct packet *reply, int method, struct port *target);
/* Returns whether the request is the SMP that reads firmware, which it then answers or refuses. */
bool vendor_answer_firmware(const struct packet *request, struct packet *reply,
			    const struct port *target);
