#pragma once

/* Other tools' files, and ibvet's own, as snapshots and plans. The format is recognised. */

#include "import/dump_files.h"
#include "plan/match.h"

enum file_kind {
	FILE_TEXT,
	FILE_DATABASE,
	FILE_IBNETDISCOVER_CACHE
};

/* Tells a file's kind from its first bytes. A pipe is always taken for text. */
enum file_kind file_kind_of(const char *path);

struct imported {
	struct fabric *fabric;
	struct fabric *baseline; /* if the file also tells how much the counters rose; else NULL */
};

/*
 * Makes snapshots of the one topology among the files, and adds what the others tell. If `imported`
 * has a snapshot already, they add to that. The caller frees the snapshots, also after a failure.
 */
bool import_files(const GPtrArray *files, struct imported *imported, GError **error);
bool fail_two_fabrics(GError **error);
/*
 * Reads a dump into snapshots, which the caller frees. This function and the next overwrite `text`,
 * and use `path` only in messages.
 */
bool import_dump(const char *path, char *text, struct imported *imported, GError **error);
/* Adds a topology file, a CSV file or a dump to the plan. */
bool import_plan(const char *path, char *text, struct plan *plan, GError **error);
/* The same for an Excel workbook. */
bool import_xlsx_plan(const char *path, struct plan *plan, GError **error);
/* Reads those parts of a plan that need the fabric to be understood, and matches all of it. */
struct plan_match *import_match_plan(const struct plan *plan, const struct fabric *snapshot);
