#pragma once

/* Every option: its names, its help and what it does. */

#include "cli/options.h"

struct option_info {
	const char *name;
	char letter;
	const char *value; /* its name in the help; NULL for a flag */
	unsigned group; /* any of these enum option_group */
	bool (*set)(struct options *options, char *value, GError **error);
	const char *help; /* NULL keeps it out of the help */
};

/*
 * Ended by a NULL name. A row whose name is empty is a heading in the help. An option has a row for
 * each meaning that it has, and a command gets the first row of its groups.
 */
extern const struct option_info option_table[];

/* By its long name or, if that is NULL, its letter. NULL if none of these groups has it. */
const struct option_info *find_option(const char *name, char letter, unsigned groups);

/* Sets a class's key for all ports, and overwrites the text, which ps(1) would show. */
bool options_set_key(struct options *options, uint8_t management_class, char *text, GError **error);
bool options_read_keys(struct options *options, uint8_t management_class, const char *path,
		       GError **error);
