#pragma once

/* Partitions, from the P_Key tables in the snapshot. */

#include "fabric/fabric.h"

enum {
	PKEY_FULL_MEMBER = 0x8000,
	PKEY_DEFAULT = 0x7fff,
	PKEY_BLOCK_SIZE = 64
};

struct membership {
	uint32_t port;
	uint16_t partition; /* without the membership bit */
	bool is_full;
};

/* Appends the port's, each partition once. Returns false if its table was not read. */
bool port_memberships(const struct fabric *fabric, uint32_t port, GArray *memberships);
/* Those of all end ports, by partition and then by port. */
GArray *fabric_memberships(const struct fabric *fabric);

static inline struct membership *membership_at(const GArray *memberships, guint index)
{
	return &g_array_index(memberships, struct membership, index);
}

/* Where the partition that starts at `first` ends, and how many of its members are full. */
guint partition_end(const GArray *memberships, guint first, unsigned *full_members);
