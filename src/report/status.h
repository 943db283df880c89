#pragma once

/* What `ibvet status` prints. */

#include "problem/status.h"
#include "report/table.h"

/* Of a struct status. */
extern const struct table problems_table, service_notes_table;

void write_status(FILE *out, const struct status *status, struct text_style style);
void write_status_json(FILE *out, const struct status *status);
/* Returns whether there are any. */
bool write_service_notes(FILE *out, const struct status *status);
