#pragma once

/* What a person names: a problem by its id, or a part that may be in no snapshot any more. */

#include "problem/problem.h"

struct selector;

/* An id, NODE[:PORT] or a host list. */
struct selector *selector_new(const char *text);
void selector_free(struct selector *selector);
typedef struct selector Selector;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selector, selector_free)

bool selector_names_problem(const struct selector *selector, const struct problem *problem);
bool selector_names_link(const struct selector *selector, const struct missing_link *link);

/* By their ports, nodes and hosts, for the next. */
GHashTable *index_missing_links(const struct inventory *inventory);
GPtrArray *links_missed_by(const struct problem *problem, GHashTable *index);
