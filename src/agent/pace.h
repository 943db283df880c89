#pragma once

/* The arithmetic of a bandwidth test: how much to keep in flight, and what the rate was. No I/O. */

#include "traffic/traffic.h"

struct pace_mark {
	double seconds; /* since the start */
	uint64_t completed;
};

/* Rates are in messages a second. */
struct pace {
	const struct traffic *traffic;
	unsigned queue_depth, longest_chain;
	double warm_up_rate;

	double rate; /* the best guess so far */
	unsigned window, chain; /* messages in flight, and for each signalled completion */
	unsigned queues; /* in use */
	struct pace_mark latest, interval, last_interval;
	double worst_rate;
};

void pace_start(struct pace *pace, const struct traffic *traffic, unsigned queue_depth,
		unsigned longest_chain, double warm_up_rate);
/* Records that `completed` messages in all are done, `seconds` after the start. */
void pace_note(struct pace *pace, double seconds, uint64_t completed);
/* Whether another chain fits the window, and would start to move before the time is up. */
bool pace_allows_chain(const struct pace *pace, uint64_t outstanding);

/*
 * The mean rate, and that of the worst interval. Call them when no message is in flight any more.
 */
double pace_gbps(const struct pace *pace);
double pace_worst_gbps(const struct pace *pace);
