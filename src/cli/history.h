#pragma once

/* The last stored scan, as the baseline of a new one. */

#include "cli/options.h"
#include "store/store.h"
#include "trend/trend.h"

char *history_path(const struct options *options);
/* Fails if there is none yet. */
struct store *history_open(const struct options *options, GError **error);
/* Who is recorded as having changed something. Free it. */
char *history_user(void);

/* The newest stored scan, which is loaded in the background while the fabric is being read. */
struct prefetch;

struct prefetch *prefetch_start(const struct options *options);
void prefetch_free(struct prefetch *prefetch);
typedef struct prefetch Prefetch;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prefetch, prefetch_free)

/*
 * The trend from the last stored scan of this fabric up to this one, in which it also notes the
 * links that were lost. NULL if there is none to be had. `prefetch` may be NULL.
 */
struct trend *trend_from_history(const struct options *options, struct prefetch *prefetch,
				 struct fabric *fabric);

/* The newest stored scan of each fabric, as far as they can be read. */
void history_add_newest_scans(const struct options *options, GPtrArray *fabrics);
/* See store_mark_blamed_links(). */
bool history_mark_blamed_links(const struct options *options, const struct fabric *fabric,
			       bool *links, GError **error);
