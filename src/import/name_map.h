#pragma once

#include <glib.h>
#include <stdbool.h>

/* Returns an empty map of the kind that fabric_name_nodes() takes. The caller frees it. */
GHashTable *name_map_new(void);
/* Adds the lines of an infiniband-diags node-name map: 0xGUID "name". */
bool name_map_parse(GHashTable *map, const char *text, GError **error);
