#pragma once

#include "probe/round.h"

/*
 * Finds out whose fault each of a round's failed flows was, by trying its ends with other partners,
 * and reports it. What is to blame is out of play, so a cut cable costs its timeout only a few
 * times.
 */
void diagnose_failures(struct prober *prober, const struct traffic *traffic, const GArray *flows);

/* Runs one flow with no other. Returns its measurement, or NONE if it gave no figure. */
uint32_t retest_alone(struct prober *prober, const struct traffic *traffic, struct flow flow);
