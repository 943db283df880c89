#pragma once

/* What a user may have meant. */

#include <glib.h>
#include <stdbool.h>

/* The candidate that a word is a typo, a part or a longer form of; or NULL. */
const char *nearest_word(const char *word, const char *const *candidates, size_t count);
/* " (did you mean 'x'?)" for that one, or "". Free it. */
char *suggestion(const char *word, const char *const *candidates, size_t count);
/* "node07" beside "node08": a host that is down, rather than a name that is mistyped. */
bool differ_in_digits_only(const char *a, const char *b);

/* Fails with "'jsno' is not text, json or csv (did you mean 'json'?)". */
bool fail_not_one_of(GError **error, const char *word, const char *const *choices, size_t count);
/* Finds a word among the choices, in any letter case, or fails like that. */
bool choose(const char *word, const char *const *choices, size_t count, unsigned *index,
	    GError **error);
