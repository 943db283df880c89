#pragma once

#include "mad/local_port.h"

/* A transport on libibumad. `smi` takes the SMPs and `gsi` the rest; they may be one port. */
struct transport *kernel_transport_open(const struct local_port *smi, const struct local_port *gsi,
					GError **error);
