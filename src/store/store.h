#pragma once

/* The history of scans, in SQLite. db/ has the schema. */

#include "finding/finding.h"
#include "traffic/probing.h"

/* What a stored scan was. */
#define SCAN_KIND_SCAN "scan"
#define SCAN_KIND_BASELINE "baseline"
#define SCAN_KIND_SOAK "soak"
#define SCAN_KIND_CLEAR "clear"
#define SCAN_KIND_IMPORT "import"
#define SCAN_KIND_PROBE "probe"

struct store;

/* Creates or migrates the database. One from a newer version is refused untouched. */
struct store *store_open(const char *path, GError **error);
/* An empty one, in memory. It does not keep forwarding tables. */
struct store *store_open_scratch(void);
/* Never changes the file. */
struct store *store_open_to_read(const char *path, GError **error);
/* Ends any transaction: commits it if nothing has failed. Forgets the failure. */
bool store_check(struct store *store, GError **error);
void store_close(struct store *store);
typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/*
 * Saving is all or nothing, in one transaction. After its first half the scan is the newest in the
 * views, though without findings, and only for this store. `probing` and `soak` may be NULL.
 */
bool store_begin_scan(struct store *store, const char *kind, const struct fabric *fabric,
		      const struct probing *probing, GError **error);
bool store_end_scan(struct store *store, const struct fabric *fabric, const GPtrArray *findings,
		    int64_t baseline_us, const struct soak_result *soak, GError **error);
/*
 * Between the two: adds a finding for each row, or for a rule that is broken. `store` may be NULL.
 */
void store_run_rules(struct store *store, const GArray *rules, const struct fabric *fabric,
		     GPtrArray *findings);

enum {
	NEWEST_SCAN = 0 /* that is not a probe */
};

/* Sets `*scan` to the number of the one that it loaded. */
struct fabric *store_load(struct store *store, int64_t *scan, GError **error);

bool store_scan_is_soak(struct store *store, int64_t scan);

/*
 * The number of the last live scan of the same fabric (NULL for any) from before the scan numbered
 * `before` (or NEWEST_SCAN); 0 if there is none.
 */
int64_t store_find_baseline(struct store *store, const struct fabric *fabric, int64_t before);
/* The same among the scans that looked at this topic. */
int64_t store_find_last_with(struct store *store, const struct fabric *fabric, enum topic topic);
/* Without the packet counters and the tables, which no trend needs. */
struct fabric *store_load_baseline(struct store *store, int64_t scan, GError **error);
/* Appends the newest such snapshot of each fabric, the latest first. */
void store_load_each_fabric(struct store *store, GPtrArray *fabrics);

/*
 * Marks both ends of the cables that the newest scan of this fabric blamed, or the ports that are
 * left of them, and those that are still slow by their last test. Fails if it knows of neither.
 */
bool store_mark_blamed_links(struct store *store, const struct fabric *fabric, bool *links,
			     GError **error);
