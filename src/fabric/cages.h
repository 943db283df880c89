#pragma once

/* The cages of a switch's front panel. A twin-port or split module serves several ports. */

#include "fabric/fabric.h"

/* A switch in split mode has two numbers for each port. One that is not split uses the odd one. */
enum split {
	SPLIT_NO,
	SPLIT_YES,
	SPLIT_UNKNOWN /* the odd number, and nothing shows whether it has two lanes or four */
};

enum split port_split(const struct fabric *fabric, uint32_t port);
/* The front panel's label as it follows from the switch's family and the port's number, or "". */
struct label label_by_number(const struct fabric *fabric, uint32_t port);
/* The port at "17/1", whether or not it is split at present; or NONE. */
uint32_t port_by_label(const struct fabric *fabric, uint32_t node, const char *text);
/* The same for "1/17/1": ibdiagnet and a switch's console put the chip's number first. */
uint32_t port_by_chip_label(const struct fabric *fabric, uint32_t node, const char *text);

/* The ports of one cage follow each other. */
struct cage {
	uint32_t first, last;
};

/* A port that is not known to share its cage gets one of its own. */
struct cage cage_of(const struct fabric *fabric, uint32_t port);
/* "17" for the port in cage 17/1; "" unless the port's label has several parts. */
struct label cage_label(const struct fabric *fabric, uint32_t port);
/*
 * Returns the port that the cable in `port` lands in when its module moves from the cage of `from`
 * to that of `to`. NONE if `port` is in another module, or if such a move would not take the cable
 * in `from` to `to`.
 */
uint32_t port_after_move(const struct fabric *fabric, uint32_t port, uint32_t from, uint32_t to);
