#pragma once

/* Hosts. The fabric knows only adapters, whose names begin with their host's: "gpu07 mlx5_5". */

#include "fabric/fabric.h"

/*
 * The host that an adapter's name begins with, before a blank or a slash. NULL for a factory's
 * description, a GUID, or a word that a shell or Slurm might take for more than a name. Free it.
 */
char *host_name_in(const char *adapter_name);
/* The same for a node, and NULL unless it is an adapter. */
char *plain_host_name(const struct node *node);
/* What follows the host in an adapter's name, such as "mlx5_5"; "" if nothing does. */
const char *device_name_in(const char *adapter_name);

struct host {
	char *name;
	GArray *ports; /* its adapters' ports that have a link; of one with planes, the first */
};

/* Those of one snapshot. An adapter without a host name belongs to none. */
struct hosts {
	GPtrArray *all; /* in the order of the nodes */
	struct host **of_node; /* or NULL */
	GHashTable *by_key; /* private */
};

struct hosts *hosts_new(const struct fabric *fabric);
void hosts_free(struct hosts *hosts);
typedef struct hosts Hosts;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hosts, hosts_free)

/* With or without its domain, in any letter case. NULL if it is not there, and for NULL. */
struct host *hosts_find(const struct hosts *hosts, const char *name);
