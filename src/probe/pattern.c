#include "probe/pattern.h"

enum {
	QUICK_ROUNDS = 3
};

const char *const pattern_names[PATTERN_COUNT] = { "cover", "all", "quick", "ring" };

static enum pattern effective(enum pattern pattern, unsigned members)
{
	return members <= (pattern == PATTERN_QUICK ? QUICK_ROUNDS + 2 : 2) ? PATTERN_ALL : pattern;
}

unsigned pattern_rounds(enum pattern pattern, unsigned members)
{
	switch (effective(pattern, members)) {
	case PATTERN_QUICK:
		return QUICK_ROUNDS;
	case PATTERN_RING:
		return 2 + members % 2;
	default:
		return members < 2 ? 0 : members - 1 + members % 2;
	}
}

static void add_pair(GArray *pairs, unsigned a, unsigned b)
{
	struct pair pair = { MIN(a, b), MAX(a, b) };

	g_array_append_val(pairs, pair);
}

/* An odd number of seats round a table, one of which meets the last member or sits out. */
static void add_tournament(GArray *pairs, unsigned members, unsigned round)
{
	unsigned positions = members - 1 + members % 2;

	if (positions < members)
		add_pair(pairs, round, positions);
	for (unsigned step = 1; step <= positions / 2; step++)
		add_pair(pairs, (round + step) % positions, (round + positions - step) % positions);
}

static void add_neighbours(GArray *pairs, unsigned members, unsigned round)
{
	for (unsigned first = round; round < 2 && first + 1 < members; first += 2)
		add_pair(pairs, first, first + 1);
	if (round == 1 + members % 2)
		add_pair(pairs, 0, members - 1);
}

/*
 * Neighbours mostly share a leaf, and so test the hosts alone. Far partners then test the fabric.
 */
static void add_quick(GArray *pairs, unsigned members, unsigned round)
{
	unsigned half = members / 2, odd = members % 2;

	if (!round)
		add_neighbours(pairs, members, 0);
	for (unsigned i = 0; round == 1 && i < half; i++)
		add_pair(pairs, odd + i, odd + half + i);
	for (unsigned i = 0; round == 2 && i < half; i++)
		add_pair(pairs, i, odd + half + (i + half - 1) % half);
}

GArray *pattern_pairs(enum pattern pattern, unsigned members, unsigned round)
{
	GArray *pairs = g_array_new(false, false, sizeof(struct pair));

	switch (effective(pattern, members)) {
	case PATTERN_QUICK:
		add_quick(pairs, members, round);
		break;
	case PATTERN_RING:
		add_neighbours(pairs, members, round);
		break;
	default:
		add_tournament(pairs, members, round);
	}
	return pairs;
}
