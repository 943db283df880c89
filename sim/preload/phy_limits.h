/* BERConfig: the bit error rates at which a switch warns, and at which it gives a link up. */
#pragma once

#include "shared.h"

/* Fills the reply's data, and returns the MAD's status. */
int phy_limits_answer(struct packet *reply, int method, const struct port *target);
