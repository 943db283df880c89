#pragma once

/* The events of the stages that rest on the plugins' values. */

#include "ibdiagnet/dump.h"

/* Gives a finding of the shipped plugins its step and name. Leaves any other alone. */
void place_phy_event(const struct finding *finding, struct event *event, enum stage_step *step);

/* A note of how many ports in scope told nothing, so that "successfully" does not cover them. */
void events_add_unread(struct dump *dump);
/* `failures` is by port, as clear_phy() gives it. */
void events_add_unreset(struct dump *dump, const char *const *failures);
/* --ber_test, on the symbol errors between the samples. With a `reciprocal` of 0, lists all. */
void events_add_ber_test(struct dump *dump, double reciprocal);

/* NaN if the port has no such value. */
double dump_number(const struct dump *dump, uint32_t port, const char *name);
/* Whether any port in scope has it. */
bool dump_has_value(const struct dump *dump, const char *name);
