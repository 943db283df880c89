#pragma once

/* Links by their margin, with their modules and light. */

#include "report/table.h"

struct cable_list {
	const struct fabric *fabric;
	const GArray *margins; /* of struct margin, by port */
	const GArray *links; /* from rank_cables() */
	unsigned shown; /* the first so many */
};

/*
 * For each cabled link, the end that has less margin. The worst come first, and those without a
 * margin last. `selected` is by port, or NULL for all.
 */
GArray *rank_cables(const struct fabric *fabric, const GArray *margins, const bool *selected);
unsigned count_cables_with_margin(const struct cable_list *list);

/* Of a struct cable_list. */
extern const struct table cables_table;
void write_cables(FILE *out, const struct cable_list *list);
