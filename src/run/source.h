#pragma once

/* Snapshots from files. */

#include "inventory/inventory.h"
#include "run/settings.h"
#include "run/wire.h"

struct source {
	struct fabric *fabric;
	struct fabric *baseline; /* what the file holds of an earlier moment, or NULL */
	struct inventory *inventory; /* as of that, if the file is a history; or NULL */
	bool is_soak; /* since that baseline */
	bool is_own_history; /* it is the database in the output folder */
};

/* `name` is a file or FILE@SCAN. */
struct fabric *source_load_named(const struct settings *settings, const char *name, GError **error);
bool source_add_to_plan(const struct settings *settings, const char *name, struct plan *plan,
			GError **error);
/* Some plans can only be read once the fabric is known, so this does that too. */
struct plan_match *source_match_plan(const struct plan *plan, const struct fabric *fabric);
/* What --from names. The baseline is loaded only if wanted. */
bool source_load(const struct settings *settings, bool with_baseline, struct source *source,
		 GError **error);
/* From --from if that is given, else from the wire with these enum scan_part. */
struct fabric *source_or_scan(const struct settings *settings, unsigned parts, GError **error);

/*
 * The same, for a command that goes on to ask the wire. `*wire` is NULL with --from; else close it,
 * also after a failure.
 */
struct fabric *source_or_wire(const struct settings *settings, unsigned parts, struct wire **wire,
			      GError **error);
/* Fails if the options of a recording contradict the others. */
bool source_can_be_recorded(const struct settings *settings, GError **error);
