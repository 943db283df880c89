#pragma once

#include "finding/sql_rule.h"

/*
 * These append to an array of struct sql_rule, and put the checks into the catalog. A rule replaces
 * an earlier one of the same check. One that cannot be read is appended too, with its flaw.
 */
void sql_rules_add_text(GArray *rules, const char *source, const char *text);
/* Adds a file, or each .sql file in a folder. */
void sql_rules_add_path(GArray *rules, const char *path);
/* Adds the shipped rules, and then those in the site's and the user's folder. */
void sql_rules_add_installed(GArray *rules);
bool names_sql_rule(const char *path);
