#include "collect/burst.h"

#include <math.h>

#define SIGNIFICANCE 1e-5

static double log_choose(unsigned n, unsigned k)
{
	return lgamma(n + 1.0) - lgamma(k + 1.0) - lgamma(n - k + 1.0);
}

/* Fisher's exact test: how likely it is that so many of all the losses fall into `burst`. */
bool burst_lost_more(struct burst burst, struct burst control)
{
	unsigned lost = burst.lost + control.lost;
	double chance = 0;

	for (unsigned here = burst.lost; here <= lost && here <= burst.sent; here++)
		chance += exp(log_choose(burst.sent, here) + log_choose(control.sent, lost - here) -
			      log_choose(burst.sent + control.sent, lost));
	return chance < SIGNIFICANCE;
}
