#pragma once

/* How far apart end ports are, in any of several snapshots. It needs no forwarding tables. */

#include "fabric/fabric.h"

struct distances;

/* The snapshots must outlive it. A port that is in several is taken from the first. */
struct distances *distances_new(const GPtrArray *fabrics);
void distances_free(struct distances *distances);
typedef struct distances Distances;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Distances, distances_free)

/*
 * Returns the number of links on the shortest path between the ports with these GUIDs, or 0 if that
 * is unknown.
 */
unsigned distance_between(struct distances *distances, uint64_t a, uint64_t b);

/*
 * Returns for each node 1 more than the number of links from switch `root` to it, or 0 if it is no
 * switch or out of reach. The caller frees the array. Unless `order` is NULL, the switches are
 * appended to it, nearest first.
 */
uint32_t *switch_distances(const struct fabric *fabric, uint32_t root, GArray *order);
