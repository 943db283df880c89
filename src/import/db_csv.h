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

/*
 * Returns the row's cell in a column, named in lower case, or "" if the section has no such column.
 */
const char *db_text(const struct db_row *row, const char *column);
/*
 * Reads a number. Returns false if the column is missing, or ibdiagnet marked the cell as not read.
 */
bool db_number(struct db_row *row, const char *column, uint64_t *number);
/* Like db_number(), but returns the number, or 0 if there is none. */
uint64_t db_value(struct db_row *row, const char *column);
/*
 * These return the node or port that a column names. If there is none, they set the row's error and
 * return NULL.
 */
struct draft_node *db_node(struct db_row *row, const char *guid_column);
struct draft_port *db_port(struct db_row *row, const char *number_column);

/* Gives the port in the column PortNum a value. Its name and text are copied. */
void db_add_value(struct db_row *row, struct value value);
/* Without the apostrophe that keeps a spreadsheet from taking it for a formula. */
const char *db_unguarded(const char *text);

typedef void db_row_reader(struct db_row *row);

db_row_reader db_read_cable;

struct db_section {
	const char *name;
	const char *needed_columns; /* separated by blanks */
	db_row_reader *read;
	uint32_t topics; /* what it tells, even with no row */
};

/* The sections that ibvet reads, ended by one with a NULL name. */
extern const struct db_section db_sections[];
