#pragma once

/* What the readers of ibdiagnet2.db_csv's sections share. */

#include "import/readers.h"

/* One row of a section. Columns change between versions, so they are found by name. */
struct db_row {
	struct draft *draft;
	unsigned line;
	GHashTable *columns;
	GPtrArray *cells;
	GError **error; /* set by the first cell that makes no sense */
};

/* Column names are in lower case. "" if the section has no such column. */
const char *db_text(const struct db_row *row, const char *column);
/* False for a missing column and for ibdiagnet's ways to say "not read". */
bool db_number(struct db_row *row, const char *column, uint64_t *number);
/* 0 in those cases. */
uint64_t db_value(struct db_row *row, const char *column);
/* The node or port that these columns name; NULL, with the error set, if there is none. */
struct draft_node *db_node(struct db_row *row, const char *guid_column);
struct draft_port *db_port(struct db_row *row, const char *number_column);

typedef void db_row_reader(struct db_row *row);

struct db_section {
	const char *name;
	const char *needed_columns; /* separated by blanks */
	db_row_reader *read;
	uint32_t topics; /* what it tells, even with no row */
};

/* The ones that ibvet reads, ended by a NULL name. */
extern const struct db_section db_sections[];
