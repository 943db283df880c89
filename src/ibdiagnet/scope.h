#pragma once

/* ibdiagnet's scope files, which name the nodes and ports that a run is about. */

#include "ibdiagnet/dump.h"

/* The lines of any number of files. */
GArray *port_scope_new(void);
/* `path`, which must outlive the scope, is for messages. Cuts up `text`. */
bool port_scope_parse(GArray *scope, const char *path, char *text, bool excludes, GError **error);
/* Narrows dump->in_scope, and adds a warning for each line that fits nothing in the fabric. */
void port_scope_apply(const GArray *scope, struct dump *dump);
