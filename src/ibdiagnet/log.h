#pragma once

/* The parts of what ibdiagnet prints, which is also its log. */

#include "ibdiagnet/dump.h"

void log_write_banner(FILE *out, const struct dump *dump);
void log_write_title(FILE *out, const char *title);
/* How the step ended, and at most `limit` of its events of each severity. */
void log_write_step(FILE *out, const struct dump *dump, enum stage_step step, unsigned limit);
/* "Fabric Summary" and "Summary". */
void log_write_summaries(FILE *out, const struct dump *dump);
