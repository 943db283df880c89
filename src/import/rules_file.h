#pragma once

#include "finding/rules.h"
#include "import/quantities.h"

/* Lays the text of a rules file over `rules`. */
bool rules_parse(struct rules *rules, const char *text, GError **error);

/* Once all checks are in the catalog: fails for a waiver that fits none. */
bool rules_check_waivers(const struct rules *rules, GError **error);

/* The text of a shipped file, "default" or "acceptance", or NULL. */
const char *shipped_rules(const char *name);

/* "COUNTER=N[,...]" from the command line. */
bool rules_parse_thresholds(struct rules *rules, const char *text, GError **error);
