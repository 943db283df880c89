#pragma once

/* The loaded plugins. They stay until the program ends, as their checks join the catalog. */

#include "check/check.h"
#include "collect/collect.h"
#include "fabric/margin.h"
#include "plugin/ibvet/plugin.h"

struct plugin {
	const struct ibvet_plugin *own; /* as it exports it */
	struct ibvet_plugin known; /* the same, with zeros for what it is too old to have */
	char *path;
};

/* A plugin with the name of a loaded one is refused, unless it is the same file. */
bool plugins_load(const char *path, GError **error);
/*
 * Those beside the program, but for any of a name that is loaded. Returns a message for each
 * failure.
 */
GPtrArray *plugins_load_installed(void);
/* Of struct plugin. */
const GPtrArray *plugins_loaded(void);

/* `tell` hears of each kind of call that a plugin gets wrong, once. Such a call does nothing. */
void plugins_tell_mistakes(void (*tell)(const char *message));

struct plugin_scan {
	const struct rules *rules;
	bool wants_phy;
	const bool *selected; /* by node: those that may be asked; NULL for all */
};

/* Lets them query the fabric, and attach values to its finished snapshot. */
bool plugins_collect(struct transport *transport, const struct collect_options *options,
		     const struct plugin_scan *scan, struct fabric *fabric, GError **error);
check_family plugins_check;
/* The least margin that their checks give each port; see margins_new(). */
GArray *plugins_find_margins(const struct run *run);

/* Copies as much of a struct as both sides know, and zeroes the rest. */
void copy_sized(void *to, size_t to_size, const void *from, size_t from_size);
/* Small letters, digits and '_', starting with a letter. */
bool is_plain_word(const char *word);
