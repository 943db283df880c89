#pragma once

/*
 * Builds small snapshots by hand. Nodes are named by their descriptions, and ports as "leaf0:3", or
 * as "node0" for a host's port or a switch's port 0. Every link is an Active 4x HDR link.
 */

#include "fabric/fabric.h"

void snapshot_add_switch(struct fabric *fabric, const char *name, unsigned port_count);
/* Adds an adapter with one port, and cables it to a switch's port. */
void snapshot_add_host(struct fabric *fabric, const char *name, const char *switch_port);
void snapshot_link(struct fabric *fabric, const char *a, const char *b);
void snapshot_unlink(struct fabric *fabric, const char *port);
/*
 * Finishes the snapshot, takes the first host as its origin, and routes all hosts' LIDs along
 * shortest paths. Among several such ports, the LID modulo their number chooses.
 */
void snapshot_finish(struct fabric *fabric);

/*
 * Returns a finished two-tier tree, which the caller frees. The hosts "node0" and up are on the
 * first ports of "leaf0" and up. The leaves' next ports lead to "spine0" and up, where leaf N
 * arrives on port N + 1.
 */
struct fabric *snapshot_tree(unsigned leaves, unsigned spines, unsigned hosts_per_leaf);

uint32_t snapshot_node(const struct fabric *fabric, const char *name);
uint32_t snapshot_port(const struct fabric *fabric, const char *name);
/* Makes a switch send the packets for a host out of this port, or out of none for NO_ROUTE. */
void snapshot_set_route(struct fabric *fabric, const char *switch_name, const char *host,
			unsigned port_number);
/* Returns "leaf0:3 spine0:2" for an array of port indices. The caller frees it. */
char *snapshot_port_names(const struct fabric *fabric, const GArray *ports);
