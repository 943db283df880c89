#pragma once

/*
 * Reads the columns of one row from left to right. The file may be damaged, so indices are checked.
 */

#include "store/database.h"

#include <string.h>

struct cursor {
	struct store *store;
	struct fabric *fabric;
	sqlite3_stmt *statement;
	int column;
};

int64_t next_integer(struct cursor *cursor);
/* 0 for NULL. */
double next_real(struct cursor *cursor);
bool next_is_null(const struct cursor *cursor);
/* Out of range, these fail the store and give `lowest`. */
int64_t checked(struct cursor *cursor, int64_t value, int64_t lowest, int64_t highest);
int64_t next_between(struct cursor *cursor, int64_t lowest, int64_t highest);
/* Safe to print, and kept by the snapshot. */
const char *next_text(struct cursor *cursor);
const char *next_text_or_null(struct cursor *cursor);
/* From a node's and a port's number. With at least one node, it is valid even after a failure. */
uint32_t next_port(struct cursor *cursor);

/* The index of the name that comes next, among `count` that `name_of` gives. */
#define NEXT_NAMED(cursor, name_of, count)                                   \
	({                                                                   \
		const char *text = next_text(cursor);                        \
		int index = 0;                                               \
		while (index < (count) && strcmp(text, name_of(index)) != 0) \
			index++;                                             \
		checked(cursor, index, 0, (count)-1);                        \
	})

/* Makes `each` a cursor on every row of a query, which takes the arguments of store_prepare(). */
#define for_each_row(store, fabric, each, ...)                                          \
	for (g_autoptr(sqlite3_stmt) rows = store_prepare(store, __VA_ARGS__);          \
	     store_step(store, rows);)                                                  \
		for (struct cursor each = { store, fabric, rows, 0 }; (each).statement; \
		     (each).statement = NULL)
