#pragma once

#include "mad/local_port.h"

/*
 * Opens a transport on libibumad, or returns NULL. `smi` takes the SMPs and `gsi` the rest; they
 * may be one port. Its `close` frees it.
 */
struct transport *kernel_transport_open(const struct local_port *smi, const struct local_port *gsi,
					GError **error);
