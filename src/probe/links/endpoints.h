#pragma once

/* Which of a snapshot's adapter ports are endpoints, and on which hosts. */

#include "probe/prober.h"

/* Returns for each port whether it is an adapter's, active, and on a switch. Free the array. */
bool *usable_ports(const struct fabric *fabric);

/* Returns an index of the cabled adapter ports, for port_with_guid(). The caller frees it. */
GHashTable *ports_by_guid(const struct fabric *fabric);
/* NONE if there is none. */
uint32_t port_with_guid(GHashTable *by_guid, uint64_t guid);

/*
 * Adds the targets' ports as endpoints, or all ports if there is no target. A port's host is taken
 * from its node's name: "node01 mlx5_0" is on node01. A device chooses its own description, so
 * names that fail is_plain_name() are left out.
 */
void add_endpoints_by_name(struct prober *prober, const GArray *targets);

/* Adds as endpoints the ports whose GUIDs the targets' agents report, and checks those hosts. */
void add_endpoints_by_guid(struct prober *prober, const GArray *targets);
