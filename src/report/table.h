#pragma once

/* Tables, and the writers that any of them can go to. */

#include "fabric/cells.h"
#include "report/report.h"

struct table {
	const char *name;
	const char *columns; /* separated by commas */
	void (*rows)(const struct report *report, struct row *row);
};

/* These have the columns of the SQL views of their names. */
extern const struct table nodes_table, links_table, counters_table, violations_table,
	partitions_table, endpoints_table, measurements_table, probed_links_table;
/* Also that. In JSON it is "values", with an entry for each port. */
extern const struct table values_table;
/* Whether the port has values, and is among those that the report is narrowed to, if any. */
bool shows_values_of(const struct report *report, uint32_t port);
extern const struct table managers_table;
/* The report's shown nodes and ports; a port's row has its settings, peer and counters. */
extern const struct table shown_nodes_table, shown_ports_table;
/* The same ports for the screen, with their errors in one column. */
extern const struct table port_overview_table;

/* The error counters that are not zero, as a list of NAME=N; or why they are not known. `text`
 * holds it. */
void put_error_list(struct row *row, const struct counters *counters, GString *text);

void table_write_csv(FILE *out, const struct table *table, const struct report *report);
/* Without the header. */
void table_write_csv_rows(FILE *out, const struct table *table, const struct report *report);
/* One line for each row, with only these columns. Returns whether there was a row. */
bool table_write_lines(FILE *out, const struct table *table, const struct report *report,
		       const char *columns);
/* One line for each column but these, with the rows side by side. Empty lines are left out. */
void table_write_sideways(FILE *out, const struct table *table, const struct report *report,
			  const char *hidden_columns);
/* An object with the format's version and these tables; the list ends with NULL. */
void tables_write_json(FILE *out, const struct table *const *tables, const struct report *report);
