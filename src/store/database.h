#pragma once

/*
 * SQLite with sticky errors: after the first failure every call does nothing, and store_check()
 * reports it. Private to this folder.
 */

#include "fabric/cells.h"
#include "store/store.h"

#include <sqlite3.h>

struct store {
	sqlite3 *handle;
	char *path;
	char *failure;
	int64_t scan, fabric; /* that is being saved or reported again, and its fabric */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A condition on stored_scans: those that can be a baseline. */
#define WHOLE_LIVE_SCAN "kind NOT IN ('import', 'probe') AND NOT cut_short"

void store_fail(struct store *store, const char *failure);

/* `format` is sqlite3_mprintf()'s, with %Q for text. */
void store_execute(struct store *store, const char *format, ...);
sqlite3_stmt *store_prepare(struct store *store, const char *format, ...);
/* Whether there is another row. */
bool store_step(struct store *store, sqlite3_stmt *statement);
/* Runs a statement with the cells of `row` as its parameters, and empties the row. */
void store_execute_with(struct store *store, sqlite3_stmt *statement, struct row *row);
/* The first value that a query gives, or 0. */
int64_t store_integer(struct store *store, const char *format, ...);

/* Inserts each row that it is given, after `key` as the first column. */
struct inserter {
	struct row row;
	struct store *store;
	const char *table;
	int64_t key;
	sqlite3_stmt *statement; /* for a batch of rows */
	int bound, rows;
};

void inserter_begin(struct inserter *inserter, struct store *store, const char *table, int64_t key);
void inserter_end(struct inserter *inserter);

/* The stored fabric that shares most of its switches with this one, or 0. */
int64_t store_find_fabric(struct store *store, const struct fabric *fabric);

/* The number of its newest probe, or else of its newest other run; 0 if there is none. */
int64_t store_newest_run(struct store *store, int64_t fabric, bool of_probes);

void store_save_tables(struct store *store, int64_t scan, const struct fabric *fabric);
void store_load_tables(struct store *store, int64_t scan, struct fabric *fabric);
void store_save_values(struct store *store, int64_t scan, const struct fabric *fabric);
void store_load_values(struct store *store, int64_t scan, struct fabric *fabric);
