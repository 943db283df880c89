#pragma once

/*
 * Attributes as devices sent them, for the few outputs that need every field. Only P_Keys are
 * stored.
 */

#include "fabric/fabric.h"

/* Those of a whole node are kept on its main port. */
enum raw_kind {
	RAW_NODE_INFO,
	RAW_SWITCH_INFO,
	RAW_PORT_INFO, /* with the M_Key zeroed */
	RAW_COUNTER_SUPPORT, /* ClassPortInfo, on the end port */
	RAW_NARROW_COUNTERS,
	RAW_WIDE_COUNTERS,
	RAW_PKEYS, /* a block of 32 */
	RAW_ALIAS_GUIDS, /* a block of 8 */
};

/* Replaces what was kept of this kind and block. */
void fabric_keep_raw(struct fabric *fabric, uint32_t port, enum raw_kind kind, unsigned block,
		     const uint8_t *bytes, size_t length);
/* NULL if it was not read. Valid until the next fabric_keep_raw(). */
uint8_t *fabric_raw(const struct fabric *fabric, uint32_t port, enum raw_kind kind, unsigned block);
