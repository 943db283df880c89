#pragma once

/* Printing in the format that the options name. */

#include "cli/options.h"
#include "report/table.h"

/* Prints the table and returns true if the format is JSON or CSV. */
bool print_as_data(const struct options *options, const struct table *table, const void *source);
/* The same for several, of which CSV has room for one. The list ends with NULL. */
bool print_all_as_data(const struct options *options, const struct table *const *tables,
		       const struct table *csv, const void *source);

struct text_style style_for(const struct options *options);
/* `fabric` may be NULL. */
void print_hosts_to_drain(const GPtrArray *findings, const struct fabric *fabric);
void print_findings(FILE *out, const GPtrArray *findings);
void print_run(const struct options *options, const struct run *run);
/* Prints the run, frees it and returns its exit status. NULL is a run that could not be made. */
int conclude(const struct options *options, struct run *run);
/* Prints a run for each subnet, and returns the exit status. */
int print_subnets(const struct options *options, const GPtrArray *runs, bool is_partial);
/* On standard error: what rose up to a scan that the user will not see. */
void print_rises(const struct run *run);
