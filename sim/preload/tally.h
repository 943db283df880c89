/* What a run has put on the wire. The figures are live, and outlast a killed process. */
#pragma once

#include "mad.h"

/* Returns the number of this request within the run, from 1. */
uint64_t tally_request(const struct packet *request, unsigned in_flight, unsigned smps_in_flight);
void tally_loss(void);
