#pragma once

/* The last stored scan, as the baseline of a new one. */

#include "run/settings.h"
#include "store/store.h"
#include "trend/trend.h"

/* Of the database in this folder. Free it. */
char *history_path(const char *folder);
/* Fails if there is none yet. */
struct store *history_open(const struct settings *settings, GError **error);
/* Who is recorded as having changed something. Free it. */
char *history_user(void);

/* The newest stored scan, which is loaded in the background while the fabric is being read. */
struct prefetch;

struct prefetch *prefetch_start(const struct settings *settings);
void prefetch_free(struct prefetch *prefetch);
typedef struct prefetch Prefetch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prefetch, prefetch_free)

/*
 * The trend from the last stored scan of this fabric up to this one, in which it also notes the
 * links that were lost. NULL if there is none to be had. `prefetch` may be NULL.
 */
struct trend *trend_from_history(const struct settings *settings, struct prefetch *prefetch,
				 struct fabric *fabric);

/* The newest stored scan of each fabric, as far as they can be read. */
void history_add_newest_scans(const struct settings *settings, GPtrArray *fabrics);
/*
 * Marks both ends of the cables that open problems blame, or the ports that are left of them. Fails
 * if the history knows nothing of this fabric's links.
 */
bool history_mark_blamed_links(const struct settings *settings, const struct fabric *fabric,
			       bool *links, GError **error);
