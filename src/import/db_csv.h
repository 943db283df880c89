#pragma once

/* What the readers of ibdiagnet2.db_csv's sections share. */

#include "import/draft_values.h"
#include "import/readers.h"

/* What is gathered over several rows, until the file has been read. */
struct db_notes {
	GHashTable *counts; /* see db_count() */
	GHashTable *chassis; /* by struct draft_node; see db_chassis.c */
	GPtrArray *events; /* see db_events.c */
	bool has_clones; /* the file says that several nodes have one GUID */
};

/* One row of a section. Columns change between versions, so they are found by name. */
struct db_row {
	struct draft *draft;
	struct db_notes *notes;
	const char *section;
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

/* The port that a row is about, or port 0 without a column. Its node is NULL after an error. */
struct draft_place db_place(struct db_row *row, const char *number_column);
/* Returns how often it has been called with this key before, for this file. */
unsigned db_count(struct db_notes *notes, const char *key, ...) G_GNUC_PRINTF(2, 3);
/* Without the apostrophe that keeps a spreadsheet from taking it for a formula. */
const char *db_unguarded(const char *text);

typedef void db_row_reader(struct db_row *row);

db_row_reader db_read_cable, db_read_error_rates, db_read_hierarchy, db_read_pkey, db_read_vport,
	db_read_adaptive_routing;
db_row_reader db_read_chip_temperature, db_read_sensor, db_read_system, db_read_fan_speed,
	db_read_fan_limits, db_read_fan_alert, db_read_supply;
db_row_reader db_read_event;

/* These turn the notes into values, once the file has been read. */
void db_end_chassis(struct draft *draft, struct db_notes *notes);
void db_end_events(struct draft *draft, struct db_notes *notes);

struct db_section {
	const char *name; /* or a pattern with '*' */
	const char *needed_columns; /* separated by blanks */
	db_row_reader *read;
	uint32_t topics; /* what it tells, even with no row */
	/* Its layout varies, so it is skipped without its columns, and a bad row is left out. */
	bool is_optional;
};

/* The sections that ibvet reads, ended by one with a NULL name. */
extern const struct db_section db_sections[];
