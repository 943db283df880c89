#pragma once

/*
 * Tells a slow flow from an unlucky one. A round with a narrow miss is repeated, its figures become
 * the means of their runs, and the changes from run to run show how much noise there is.
 */

#include "probe/round.h"

/* Fills `scores`, by flow, with each figure divided by a pass mark that has no margin. */
typedef void round_scorer(void *context, const GArray *flows, double *scores);

/*
 * As round_run(), but repeats the round while noise could explain one of its misses. Each flow
 * still has one measurement.
 */
void round_run_until_clear(struct prober *prober, const struct traffic *traffic, GArray *flows,
			   bool is_retest, round_scorer *score, void *context);

/* Notes that a test gave first one figure and then another. */
void noise_add(struct noise *noise, double first, double second);
/* Works out the deviation from what was added. */
void noise_update(struct noise *noise);
/* Returns the share by which noise may lower the mean of so many runs; 0 while it is unknown. */
double noise_margin(const struct noise *noise, unsigned tries);
/* Whether two figures are the same within the noise, or within what the rules allow. */
bool are_alike(const struct prober *prober, double a, double b);

/* Whether a figure is higher than another, and not alike. */
bool is_clearly_above(const struct prober *prober, double figure, double other);
