#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
	MAX_HOSTS = 1 << 18
};

/* Appends the names in a list as Slurm writes it: "node[01-16,20],rack[1-2]-gpu[1-8]". */
bool host_list_expand(const char *list, GPtrArray *names, GError **error);
