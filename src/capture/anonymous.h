#pragma once

/* Replaces the names, GUIDs and serial numbers in MADs, each always by the same alias. */

#include <stdbool.h>
#include <stdint.h>

/* Aliases are numbered as their originals are first seen, so they tell nothing of these. */
struct aliases;

struct aliases *aliases_new(void);
void aliases_free(struct aliases *aliases);
/* Returns false for an attribute that we do not know, which may name anything. */
bool aliases_apply(struct aliases *aliases, uint8_t *mad);
