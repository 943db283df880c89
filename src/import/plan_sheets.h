#pragma once

/* What the parts that make a plan of a workbook share. Private to this folder. */

#include "import/plan_columns.h"
#include "plan/directory.h"

/* The reading of one workbook. */
struct sheet_reader {
	struct plan *plan;
	const struct fabric *fabric; /* joined; it and the directory are NULL before the scan */
	const struct directory *directory;
	bool needs_fabric; /* set where a reading without one would be a guess */
};

/* Rows of a sheet that have the same columns. */
struct plan_table {
	const struct sheet *sheet;
	guint first, end;
	struct plan_columns columns;
};

/* Adds a cable or a note for each row that should be a cable. */
void read_plan_table(struct sheet_reader *reader, const struct plan_table *table);

enum guess {
	GUESS_NO_PLAN, /* no two columns name devices of the fabric */
	GUESS_FAILED, /* it has been noted why */
	GUESS_MADE,
};

/* Finds the table of a sheet without known headings by what matches the fabric, and notes it. */
enum guess guess_plan_table(struct sheet_reader *reader, struct plan_table *table);

/* A cell's text, without the apostrophe that keeps a spreadsheet from changing it. */
const char *plan_cell(const struct sheet_row *row, int column);
bool parse_plan_guid(const char *text, uint64_t *guid);
/* Returns the node that a cell names by name or GUID, or NONE, or SEVERAL for a host or chassis. */
uint32_t find_plan_device(const struct sheet_reader *reader, const char *text);
/*
 * Returns the device in a cell such as "leaf01-33", and points `*port` to the rest, which may be
 * empty. Free it.
 */
char *split_device_and_port(const struct sheet_reader *reader, const char *cell, const char **port);
