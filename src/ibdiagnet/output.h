#pragma once

/* Which files ibvet ibdiagnet writes, and where it may. */

#include "ibdiagnet/session.h"

/* Makes the folders, so that a run which could not keep its results does not start. */
bool output_prepare(const struct ibdiagnet_request *request, GError **error);
/* The closing lines of the log, which name the files. */
void output_list(FILE *out, const struct ibdiagnet_request *request, const struct dump *dump);
bool output_write(const struct ibdiagnet_request *request, const struct dump *dump, const char *log,
		  GError **error);
