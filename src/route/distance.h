#pragma once

/* How far apart switches are. It needs no forwarding tables. */

#include "fabric/fabric.h"

/*
 * Returns for each node 1 more than the number of links from switch `root` to it, or 0 if it is no
 * switch or out of reach. The caller frees the array. Unless `order` is NULL, the switches are
 * appended to it, nearest first.
 */
uint32_t *switch_distances(const struct fabric *fabric, uint32_t root, GArray *order);
