#pragma once

/* What the keys of each section of a rules file mean. Private to this folder. */

#include "import/rules_file.h"

struct rules_section {
	const char *name;
	void (*begin)(struct rules *rules, const char *section);
	bool (*set)(struct rules *rules, const char *key, const char *value, GError **error);
	bool (*end)(const struct rules *rules, GError **error);
};

/* Returns the section whose heading starts with the word `kind`, in lower case, or NULL. */
const struct rules_section *section_named(const char *kind, GError **error);
bool rules_set_limit(double *limits, const char *name, double limit, GError **error);
