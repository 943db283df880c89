#pragma once

/* A set of one switch's port numbers. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	PORT_SET_END = 256
};

/* Databases store this layout. */
struct port_set {
	uint8_t bits[PORT_SET_END / 8];
};

static inline void port_set_add(struct port_set *set, unsigned number)
{
	set->bits[number / 8] |= 1U << number % 8;
}

static inline bool port_set_has(const struct port_set *set, unsigned number)
{
	return set->bits[number / 8] >> number % 8 & 1;
}

static inline void port_set_merge(struct port_set *set, const struct port_set *more)
{
	for (size_t i = 0; i < sizeof(set->bits); i++)
		set->bits[i] |= more->bits[i];
}

/* Returns the lowest member that is at least `from`, or PORT_SET_END. */
static inline unsigned port_set_next(const struct port_set *set, unsigned from)
{
	for (; from < PORT_SET_END; from = (from / 64 + 1) * 64) {
		uint64_t word;

		memcpy(&word, set->bits + from / 64 * sizeof(word), sizeof(word));
		word = GUINT64_FROM_LE(word) >> from % 64;
		if (word)
			return from + __builtin_ctzll(word);
	}
	return PORT_SET_END;
}

static inline bool port_set_is_empty(const struct port_set *set)
{
	return port_set_next(set, 0) == PORT_SET_END;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_each_member(set, number)                                           \
	for (unsigned number = port_set_next(set, 0); (number) < PORT_SET_END; \
	     (number) = port_set_next(set, (number) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */
