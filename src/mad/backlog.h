#pragma once

/* The engine's waiting queries: a queue for each device, and which devices may be asked now. */

#include "mad/engine.h"

struct device {
	uint32_t head, tail; /* of its queue; 0 if that is empty */
	uint32_t slowest_us; /* of its replies */
	uint16_t in_flight;
	uint16_t timeouts_in_a_row;
};

struct backlog {
	GArray *devices;
	GArray *entries;
	GArray *ready; /* a bit for each device that has a query waiting and room for it */
	uint32_t free_entry;
	guint first_ready_word; /* no bit is set before it */
	unsigned device_window;
};

void backlog_init(struct backlog *backlog, unsigned device_window);
void backlog_destroy(struct backlog *backlog);

void backlog_push(struct backlog *backlog, const struct query *query, bool at_head);
/*
 * Removes the first query of the lowest device that has room for one. Returns false if there is
 * none.
 */
bool backlog_pop(struct backlog *backlog, struct query *query);
void backlog_clear(struct backlog *backlog);
/* Adds `change` to the number of a device's queries that are in flight. */
void backlog_count_flight(struct backlog *backlog, uint32_t device, int change);

static inline struct device *backlog_device(const struct backlog *backlog, uint32_t device)
{
	return &g_array_index(backlog->devices, struct device, device);
}
