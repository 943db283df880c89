/* Answers from a capture, in place of ibsim's. ibvet_sim/capture.py writes their file. */
#pragma once

#include "shared.h"

bool replay_is_on(void);
/* Returns false where the device was silent. What it was never asked, it refuses. */
bool replay_answer(const struct packet *request, const struct port *target, struct packet *reply);
