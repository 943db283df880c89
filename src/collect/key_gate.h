#pragma once

/*
 * Vendor and congestion-control MADs may need a key. A device drops one that lacks it, counts a
 * violation and may send a trap. So these queries are held back until it is known that they get
 * replies: first a few devices of each kind are asked, and then each device is asked once.
 */

#include "collect/collector.h"

struct key_gate;

bool class_is_gated(uint8_t management_class);

struct key_gate *key_gate_new(struct collector *collector);
void key_gate_free(struct key_gate *gate);

/* In place of engine_ask(), for a query whose subject can be reached by LID. */
void key_gate_ask(struct key_gate *gate, struct query query);
/*
 * Takes the end of a query that the gate let through. Returns true if it is asked again or held
 * back again, and so has not ended yet.
 */
bool key_gate_takes_back(struct key_gate *gate, const struct query *query,
			 const struct reply *reply);
/* Whether its device has proved silent, so that the query is to end unsent. */
bool key_gate_refuses(struct key_gate *gate, const struct query *query);
/* To be called whenever the engine has run empty. Returns whether it queued anything. */
bool key_gate_advance(struct key_gate *gate);
