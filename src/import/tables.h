#pragma once

/* Forwarding tables as ibroute, dump_fts, OpenSM and ibdiagnet write them. */

#include "fabric/fabric.h"

#define TABLE_HEADING                                                      \
	"(?:(Uni|Multi)cast m?lids \\[(\\w+)-(\\w+)\\] of switch .*?guid " \
	"(0x[[:xdigit:]]+)|(\\w*dump_ucast_routes: )?Switch (0x[[:xdigit:]]{16})[ \\t]*$)"

bool text_is_tables(const char *text);
/* Adds the tables to the switches of a finished snapshot. It overwrites `text`. */
bool import_tables(const char *path, char *text, struct fabric *fabric, GError **error);
