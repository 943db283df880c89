#pragma once

/* The count of a burst of test queries, and whether two bursts differ by more than chance. */

#include <stdbool.h>

struct burst {
	unsigned sent, lost;
};

/*
 * Whether `burst` lost a larger share than `control`. If both have the same rate of loss, this is
 * true less than once in 100,000 times.
 */
bool burst_lost_more(struct burst burst, struct burst control);
