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
/* Whether the link is among what this problem misses. */
bool problem_misses_link(const struct problem *problem, const struct missing_link *link);
