#pragma once

/* Groups of cells that several tables share. */

#include "base/row.h"
#include "fabric/fabric.h"
/* node, guid, name, port; all empty for NONE. */
void put_end(struct row *row, const struct fabric *fabric, uint32_t port);
void put_lid(struct row *row, const struct fabric *fabric, uint32_t port);
/* width, speed, gbps */
void put_rate(struct row *row, struct rate rate);
/* state, width, speed, gbps, mtu, internal */
void put_link(struct row *row, const struct fabric *fabric, uint32_t port);
void put_counters(struct row *row, const struct counters *counters, enum counter first,
		  enum counter end);
void put_link_count(struct row *row, const struct fabric *fabric, uint32_t node);
