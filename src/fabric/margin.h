#pragma once

/* How far a port is from a fault of its physical layer. */

#include "fabric/fabric.h"

struct margin {
	const char *measure; /* such as "light"; NULL if the port has no margin */
	double percent; /* below 0 a check reports it, and 100 is ample */
	char *message; /* or NULL */
};

/* An empty struct margin for each port. */
GArray *margins_new(const struct fabric *fabric);
