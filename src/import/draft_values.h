#pragma once

/* Gives a draft's ports the named values that the plugins would have read from the devices. */

#include "import/draft.h"

/* A port, or with the number 0 a whole node. Without a node, what is set there is dropped. */
struct draft_place {
	struct draft *draft;
	struct draft_node *node;
	unsigned number;
};

/* Whether a cell holds more than a dump's mark for "not read". */
bool is_given(const char *text);
/* NaN unless the text is a number, followed by nothing but this unit. */
double quantity_in(const char *text, const char *unit);

/* These copy what they are given. Text that is not given, and NaN, set nothing. */
void place_set_text(struct draft_place place, const char *name, const char *text);
void place_set_real(struct draft_place place, const char *name, double real);
void place_set_integer(struct draft_place place, const char *name, int64_t integer);

/* Takes the raw, effective and symbol bit error rates, each NaN if it is missing. */
void place_set_error_rates(struct draft_place place, const double rates[3], const char *source);
/* Takes ibdiagnet's label of a switch's port: chip, cage and port, such as "1/17/2". */
void place_set_label(struct draft_place place, const char *label);

/* Returns a module's field, named in lower case and without blanks, or "". */
typedef const char *module_field(const void *fields, const char *name);
void place_set_module(struct draft_place place, module_field *get, const void *fields);

/* Before a text file of details is read: notes if it is cut short, or from another run. */
void draft_begin_details(struct draft *draft, const char *text);
/* ibdiagnet's text files know a port by its end port's GUID and its number. Unref the index. */
GHashTable *index_port_guids(const struct draft *draft);
struct draft_place find_place(struct draft *draft, GHashTable *index, uint64_t guid,
			      unsigned number);
