#pragma once

/* Scans of every subnet that this host is on. */

#include "run/scan.h"

/* One subnet, as it was read through one local port. */
struct subnet {
	struct label name; /* of the port: "mlx5_0/1" */
	struct label subfolder; /* of its report files: "mlx5_0-1" */
	uint64_t port_guid;
	struct wire *wire;
	struct fabric *fabric; /* NULL if it could not be read, or once a run has taken it */
	GError *failure; /* why it could not */
};

/*
 * Of struct subnet, one for each, whether it could be read or not. All are read before any is
 * judged, so that a host's dead rail is told from a dead host. `parts` is as for wire_scan().
 */
GPtrArray *subnets_read(const struct settings *settings, unsigned parts);
/*
 * Says which could not be read, and removes them. `*is_partial` tells whether there were any.
 * Fails if no subnet is left.
 */
bool subnets_drop_failed(const struct settings *settings, GPtrArray *subnets, bool *is_partial,
			 GError **error);
/* The snapshots, for a run's `subnets`. The array borrows them. */
GPtrArray *subnets_fabrics(const GPtrArray *subnets);
/* Whether one of these snapshots has that port. */
bool fabrics_have_port(const GPtrArray *fabrics, uint64_t port_guid);
/* Takes the subnet's snapshot, and begins its run as scan_begin() does. */
struct run *subnet_begin_run(const struct settings *settings, struct subnet *subnet,
			     const GPtrArray *fabrics);

/*
 * Of struct run, one for each subnet, with its report files in a folder named after its local port.
 * `*is_partial` says that some subnet could not be scanned. Fails if none could.
 */
GPtrArray *run_all_subnets(const struct settings *settings, bool *is_partial, GError **error);
