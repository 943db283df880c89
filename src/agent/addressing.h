#pragma once

/* From the attributes and tables of two ports to those of a queue pair. No I/O. */

#include "agent/address.h"
#include "agent/failure.h"

struct port_facts {
	const char *device;
	uint8_t number;
	struct ibv_port_attr attr;
	int reads_as_initiator, reads_as_target; /* at once, on one queue pair */
	uint16_t *pkeys; /* attr.pkey_tbl_len of them, in host order */
	struct ibv_gid_entry *gids; /* the valid ones, of all the device's ports */
	size_t gid_count;
};

/* One step of a queue pair's way to "ready to send": the arguments of ibv_modify_qp(). */
struct transition {
	struct ibv_qp_attr attr;
	int mask;
};

enum {
	TO_INIT,
	TO_READY_TO_RECEIVE,
	TO_READY_TO_SEND,
	TRANSITION_COUNT
};

/* Fills in the fields of `own` that describe the port: LID, GID, MTU and P_Keys. */
bool addressing_offer(const struct port_facts *port, const struct traffic *traffic,
		      struct qp_address *own, struct end_failure *failure);
/*
 * Fills `plan` with the transitions that connect queue pair number `queue` to the peer's. Both ends
 * choose the same partition and MTU.
 */
bool addressing_plan(const struct port_facts *port, const struct traffic *traffic,
		     const struct qp_address *own, const struct qp_address *peer, unsigned queue,
		     struct transition plan[TRANSITION_COUNT], struct end_failure *failure);

static inline unsigned bytes_of_mtu(enum ibv_mtu mtu)
{
	return 128U << mtu;
}
