#pragma once

/* ibdiagnet's flags. */

#include "cli/options.h"
#include "ibdiagnet/session.h"

struct ibdiagnet_options {
	struct options options; /* those that ibvet has too */
	struct ibdiagnet_request request;
	uint64_t port_guid; /* of the local port, or 0 */
	bool discovery_only, version;
};

void ibdiagnet_options_init(struct ibdiagnet_options *given);
void ibdiagnet_options_destroy(struct ibdiagnet_options *given);
/* Overwrites a key in `flags`, which must outlive the options. */
bool ibdiagnet_options_parse(struct ibdiagnet_options *given, char **flags, GError **error);
void ibdiagnet_options_write_help(FILE *out);
