#pragma once

/* One look at a fabric. The runs that these return are judged and saved. */

#include "run/history.h"
#include "run/verdict.h"
#include "run/wire.h"

struct run *run_scan(const struct settings *settings, GError **error);
/* Of the files in the settings. */
struct run *run_import(const struct settings *settings, GError **error);

/* The two halves of a live scan. The first takes the snapshot, and compares it with the history. */
struct run *scan_begin(enum run_kind kind, const struct settings *settings,
		       struct prefetch *prefetch, struct fabric *fabric);
/* The second tests the blamed links if that is asked for. `subfolder` may be NULL. */
void scan_finish(struct run *run, const struct settings *settings, struct wire *wire,
		 const char *subfolder);

/* Hears of a scan that was stored on the way to something else, and is the baseline from now on. */
typedef void scan_listener(const struct run *run);
/* Judges and saves such a scan. It only borrows the snapshot. */
bool scan_record(enum run_kind kind, const struct settings *settings, struct fabric *fabric,
		 scan_listener *listen, GError **error);
