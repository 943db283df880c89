#pragma once

#include "finding/rules.h"
#include "import/quantities.h"

/* Reads the text of a rules file into `rules`. What the file does not set stays as it was. */
bool rules_parse(struct rules *rules, const char *text, GError **error);

/* Fails if a waiver matches no check. Call it once all checks are in the catalog. */
bool rules_check_waivers(const struct rules *rules, GError **error);

/*
 * Returns the static text of a shipped file, "default" or "acceptance", or NULL for another name.
 */
const char *shipped_rules(const char *name);

/* Reads "COUNTER=N[,...]" from the command line. */
bool rules_parse_thresholds(struct rules *rules, const char *text, GError **error);
