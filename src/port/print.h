#pragma once

/* What `ibvet port` prints on standard output. */

#include "port/change.h"

void print_port_plan(const struct port_plan *plan);
void print_port_outcome(const struct port_plan *plan, const struct port_outcome *outcome,
			bool used_keys);
/* Both as one document. */
void print_port_json(const struct port_plan *plan, const struct port_outcome *outcome);
