#pragma once

/* Which device of the fabric each device of a plan is. */

#include "plan/plan.h"

struct planned_device {
	const struct plan_end *end; /* one of its ends, for its name */
	uint32_t node; /* or NONE if it is not in the fabric */
	bool is_renamed; /* the node has another name of its own */
	bool is_by_position; /* only its place tells that it is this node */
	unsigned cable_count, highest_port;
	/* The plan names only the host, which has several adapters: this stands for any of them. */
	bool is_any_adapter;
	bool system_is_present; /* some adapter of its host, or board of its chassis, is there */
};

/* A planned cable, listed once. */
struct planned_link {
	struct plan_cable cable; /* with what any line that repeats it adds */
	guint listed_at; /* its index in the plan */
	uint32_t devices[2];
	uint32_t ports[2]; /* NONE where the device, or such a port on it, is not there */
};

struct plan_match {
	const struct plan *plan;
	struct plan *own_plan; /* the same, if it was made for this fabric; else NULL */
	GArray *devices, *links;
	GArray *conflicts; /* planned links left out, since an earlier one has one of their ports */
	uint32_t *link_at; /* for each of the fabric's ports: its planned link, or NONE */
};

/* The plan must outlive the result. */
struct plan_match *plan_match_new(const struct plan *plan, const struct fabric *snapshot);
void plan_match_free(struct plan_match *match);
typedef struct plan_match PlanMatch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlanMatch, plan_match_free)

static inline struct planned_device *planned_device_at(const struct plan_match *match,
						       uint32_t index)
{
	return &g_array_index(match->devices, struct planned_device, index);
}

static inline struct planned_link *planned_link_at(const struct plan_match *match, uint32_t index)
{
	return &g_array_index(match->links, struct planned_link, index);
}

struct plan_tally plan_match_tally(const struct plan_match *match, const struct fabric *snapshot);

/* Returns the planned cable at this port if it is in place, and else NULL. `match` may be NULL. */
const struct plan_cable *planned_cable(const struct plan_match *match, const struct fabric *fabric,
				       uint32_t port);
