#pragma once

/* This machine's ports. libibumad's own choice can fall on an Ethernet port, so we choose. */

#include "base/label.h"
#include "mad/transport.h"

#include <glib.h>

struct local_port {
	char device[32];
	int number;
	const char *unreadable; /* why the rest is unknown, or NULL */
	char link_layer[32], firmware[32], hardware[32], model[48];
	uint64_t node_guid, system_guid, guid;
	unsigned state, physical_state, gbps, lid, lmc, sm_lid;
	uint32_t capabilities;
	unsigned pkey_index; /* of the default partition, which management uses */
	bool is_limited_member; /* of that partition */
};

/*
 * Returns the ports as an array of struct local_port, sorted by name, which the caller frees.
 * `device` may be NULL and `number` -1, for any.
 */
GArray *local_ports(const char *device, int number);

/* "mlx5_0/1" */
struct label local_port_name(const struct local_port *port);

/*
 * Opens the best of the ports that local_ports() lists; the transport's `close` frees it. If none
 * is usable it returns NULL, and the error gives the reason for each. `bridges` ends in NULL,
 * and names the devices to pass over because they lead to NVSwitches.
 */
struct transport *local_port_open(const char *device, int number, const char *const *bridges,
				  GError **error);
