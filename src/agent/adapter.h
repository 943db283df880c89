#pragma once

/* This machine's devices, which stay open from test to test. Any thread may call these. */

#include "agent/addressing.h"

struct adapter {
	struct ibv_context *context;
	struct ibv_device_attr attr;
	int numa_node; /* or -1 */
};

/*
 * Returns the device of this name, which it opens on first use, or NULL on failure. Do not free it.
 */
const struct adapter *adapter_get(const char *name, struct end_failure *failure);
/*
 * Reads a port's attributes, P_Keys and GIDs. Call port_facts_clear() afterwards, also on failure.
 */
bool adapter_read_port(const struct adapter *adapter, unsigned number, struct port_facts *port,
		       struct end_failure *failure);
void port_facts_clear(struct port_facts *port);
