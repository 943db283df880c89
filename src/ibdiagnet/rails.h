#pragma once

/* The stage of --rail_validation. */

#include "ibdiagnet/dump.h"

struct analysis;

/* Adds an event for each adapter on another rail's leaf whose description `filter`, if any, fits.
 */
void events_add_rails(struct dump *dump, struct analysis *analysis, const GRegex *filter);
