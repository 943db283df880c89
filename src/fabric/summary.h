#pragma once

#include "fabric/fabric.h"

/* How much a snapshot holds, and how much it lacks. */
struct summary {
	unsigned nodes[NODE_TYPE_COUNT];
	unsigned links; /* the planes of a cable count as one, as do the chips of their switch */
	unsigned plane_links;
	unsigned counter_readings[READING_COUNT]; /* of the ports that have a link */
	/* How many there are of what a topic is read from, and how many of those were not read. */
	unsigned subjects[TOPIC_COUNT], unread[TOPIC_COUNT];
	uint32_t not_checked; /* a bit for each enum topic */
	bool complete; /* no question went unanswered */
};

struct summary fabric_summary(const struct fabric *fabric);
/* Whether nodes or links may be missing because something did not answer. */
bool fabric_has_gaps(const struct fabric *fabric);
