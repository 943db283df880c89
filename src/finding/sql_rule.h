#pragma once

/* A check that is one SELECT over the documented views. */

#include "finding/finding.h"

struct sql_rule {
	char *source; /* its file */
	char *flaw; /* why it cannot run, or NULL; the rest may then be missing */
	const struct check *check;
	enum severity severity;
	char *message, *action, *plural; /* where {column} stands for that column's value */
	char *query;
};
