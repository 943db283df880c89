#pragma once

/* What people say of problems: `ibvet ack` and `ibvet retire`. */

#include "run/status.h"

struct remark {
	const GPtrArray *targets; /* each an id, NODE[:PORT] or a host list */
	const char *reason; /* or NULL */
	int64_t until_us; /* of an acknowledgement, or 0 */
};

/* These change all or nothing, and return the problems that they applied to. */
struct status *status_acknowledge(const struct settings *settings, struct remark remark,
				  GError **error);
/* `*links` is how many missing links are no longer expected. */
struct status *status_retire(const struct settings *settings, struct remark remark, unsigned *links,
			     GError **error);
