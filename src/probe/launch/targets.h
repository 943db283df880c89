#pragma once

/* Endpoints as the user names them: HOST[/DEVICE[/PORT]]. */

#include <glib.h>
#include <stdbool.h>

struct target {
	char *typed, *host;
	char *device; /* or NULL */
	unsigned number; /* or 0 */
};

/* Returns an empty array of struct target, which frees their strings when the caller frees it. */
GArray *targets_new(void);
/* Appends the items of a host list, which may name devices. */
bool targets_add(GArray *targets, const char *list, GError **error);
/* Appends the nodes of the Slurm job that this runs in, if any. */
bool targets_add_job(GArray *targets, GError **error);
/* Appends the hosts in the text of a host file, in the forms that MPI and schedulers write. */
bool targets_add_file(GArray *targets, const char *text, GError **error);
/* Drops repeats, and gives each host the spelling that it had first. */
void targets_finish(GArray *targets);

static inline struct target *target_at(const GArray *targets, guint index)
{
	return &g_array_index(targets, struct target, index);
}

/* Whether no shell or launcher could take it for anything but a host's or a device's name. */
bool is_plain_name(const char *name);
/* Whether the target names this device and port. */
bool target_names(const struct target *target, const char *device, unsigned number);
