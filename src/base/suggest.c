#include "base/suggest.h"

#include "base/error.h"

#include <string.h>

enum {
	LONGEST_WORD = 200,
	SHORTEST_PART = 3
};

/* In lower case, and without the zeros that pad numbers: "Node007" as "node7". */
static void simplify(const char *word, char plain[LONGEST_WORD + 1])
{
	size_t length = 0;

	for (; *word && length < LONGEST_WORD; word++)
		if (*word != '0' || !g_ascii_isdigit(word[1]) ||
		    (length && g_ascii_isdigit(plain[length - 1])))
			plain[length++] = g_ascii_tolower(*word);
	plain[length] = '\0';
}

/* Letters to add, drop, replace or exchange with their neighbour. */
static unsigned edit_distance(const char *a, const char *b)
{
	unsigned rows[3][LONGEST_WORD + 1];
	size_t a_length = strlen(a), b_length = strlen(b);

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3],
			 *two_up = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = MIN(above[j - 1] + (a[i - 1] != b[j - 1]),
				     MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_up[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

/* The lower, the likelier; UINT_MAX if the two have nothing to do with each other. */
static unsigned unlikeness(const char *word, const char *candidate)
{
	size_t length = strlen(word), candidate_length = strlen(candidate);
	unsigned typos_allowed = length <= 4 ? length > 1 : MAX(2, length / 3);
	unsigned distance = edit_distance(word, candidate);
	bool is_part = length >= SHORTEST_PART && strstr(candidate, word);
	bool has_suffix = candidate_length >= SHORTEST_PART && g_str_has_prefix(word, candidate) &&
			  !g_ascii_isalnum(word[candidate_length]);

	if (distance <= 1 && distance <= typos_allowed)
		return distance;
	if (is_part || has_suffix)
		return 2 + distance;
	return distance <= typos_allowed ? 2 + LONGEST_WORD + distance : UINT_MAX;
}

const char *nearest_word(const char *word, const char *const *candidates, size_t count)
{
	char plain[LONGEST_WORD + 1], candidate[LONGEST_WORD + 1];
	const char *nearest = NULL;
	unsigned best = UINT_MAX;

	simplify(word, plain);
	for (size_t i = 0; i < count; i++) {
		simplify(candidates[i], candidate);

		unsigned score = unlikeness(plain, candidate);

		if (score < best) {
			best = score;
			nearest = candidates[i];
		}
	}
	return nearest;
}

char *suggestion(const char *word, const char *const *candidates, size_t count)
{
	const char *nearest = nearest_word(word, candidates, count);

	return nearest ? g_strdup_printf(" (did you mean '%s'?)", nearest) : g_strdup("");
}

bool differ_in_digits_only(const char *a, const char *b)
{
	for (; *a && *b; a++, b++)
		if (*a != *b && !(g_ascii_isdigit(*a) && g_ascii_isdigit(*b)))
			return false;
	return *a == *b;
}

bool fail_not_one_of(GError **error, const char *word, const char *const *choices, size_t count)
{
	g_autoptr(GString) list = g_string_new(choices[0]);
	g_autofree char *hint = suggestion(word, choices, count);

	for (size_t i = 1; i < count; i++)
		g_string_append_printf(list, "%s%s", i + 1 < count ? ", " : " or ", choices[i]);
	return fail(error, "'%s' is not %s%s", word, list->str, hint);
}

bool choose(const char *word, const char *const *choices, size_t count, unsigned *index,
	    GError **error)
{
	for (size_t i = 0; i < count; i++)
		if (!g_ascii_strcasecmp(word, choices[i])) {
			*index = i;
			return true;
		}
	return fail_not_one_of(error, word, choices, count);
}
