#pragma once

/*
 * Nodes as ibdiagnet names them: a system (a host or a switch chassis), and a part in it.
 *   "MF0;leaf1:MQM8700/U1"  is part U1 of leaf1, of type MQM8700
 *   "node01 HCA-2"          is part U2 of node01, of type HCA_2 if that is its highest
 *   "node01 mlx5_3"         is part mlx5_3 of node01, of type HCA_mlx5_3
 * A node whose description is a factory's, or not unique, is part N<GUID> of S<system GUID>.
 */

#include "fabric/fabric.h"

/* None of these holds a blank or anything else that would break a topology file's syntax. */
struct system_name {
	const char *system, *type, *part;
};

/* One for each node. The texts live in `strings`; free the array. */
struct system_name *fabric_system_names(const struct fabric *fabric, GStringChunk *strings);
/* A description or mapped name made fit for a topology file, in place. */
char *system_name_clean(char *name);
