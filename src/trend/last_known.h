#pragma once

/*
 * What later scans compare with must outlast one that could not read it. Such a scan keeps the
 * older value, under its name with "last_" in front.
 */

#include "fabric/values.h"

/* The value as this snapshot read it or kept it; NULL if it has neither. */
const struct value *last_known_value(const struct fabric *fabric, uint32_t port, const char *name);
/* `before` is the same port in `older`. Does nothing if the port has the value. */
void keep_last_known(const struct fabric *older, uint32_t before, struct fabric *fabric,
		     uint32_t port, const char *name);
/* Keeps which slots of each switch held fans and power supplies. */
void keep_fitted_parts(const struct fabric *older, struct fabric *fabric);
