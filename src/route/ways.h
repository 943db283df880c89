#pragma once

/* Every way that adaptive routing may send a packet: by any port of its LID's group, at each
 * switch. */

#include "route/path.h"
#include "route/shape.h"

/* One LID of an end port. */
struct route_target {
	uint32_t port;
	unsigned lid;
};

static inline struct route_target route_target_at(const GArray *targets, guint index)
{
	return g_array_index(targets, struct route_target, index);
}

enum group_flaw {
	FLAW_DEAD_END, /* the switch has no way on at all */
	FLAW_WRONG_PORT, /* a port of a group leads to another host, or away from the target */
	FLAW_DEAD_PORT, /* a port of a group has no Active link, though another has */
	FLAW_UNGROUPED_UPLINK,
	FLAW_COUNT,
};

struct group_fault {
	enum group_flaw flaw;
	enum fate fate; /* of a packet that leaves there; FATE_ONWARD if it goes the wrong way */
	uint32_t port;
	struct route_target first;
	unsigned lids;
};

struct ways {
	bool *is_used; /* by port: packets may leave by it */
	GArray *faults;
	GArray *unread; /* the switches on the ways whose entry for the first target is not read */
	bool may_be_more; /* a switch on them has groups that are not trusted, or secondary ports */
};

/*
 * Follows all ways from the switches in `leaves` to the `targets`. Unless `turns` is NULL, the
 * exits to other switches are added to it by port of entry. Free the result with ways_free().
 */
struct ways *ways_new(const struct fabric *fabric, const struct shape *shape, const GArray *leaves,
		      const GArray *targets, struct port_set *turns);
void ways_free(struct ways *ways);

/* Whether its switch's groups are trusted and hold other uplinks, but not this one. */
bool is_ungrouped_uplink(const struct shape *shape, const struct fabric *fabric, uint32_t port);
/* Returns words that follow "this port, which" in a message, such as "has no link". */
const char *group_fault_text(const struct group_fault *fault);
