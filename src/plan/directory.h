#pragma once

/* A fabric's nodes, under every GUID and name by which a plan may call them. */

#include "plan/plan.h"

/* In place of a node: more than one fits. */
#define SEVERAL (NONE - 1)

struct directory *directory_new(const struct fabric *fabric);
void directory_free(struct directory *directory);
typedef struct directory Directory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Directory, directory_free)

/* These return a node, or NONE if none fits, or SEVERAL. */
uint32_t directory_find_guid(const struct directory *directory, uint64_t guid);
uint32_t directory_find_name(const struct directory *directory, const struct plan_end *end);
/* Looks only at the name of the end's host or chassis. */
uint32_t directory_find_system(const struct directory *directory, const struct plan_end *end);
bool directory_has_system(const struct directory *directory, const char *system);

/* Returns a key that is equal for all names of one host. The caller frees it. */
char *plan_host_key(const char *name);
/*
 * Whether `part` is missing or only a number such as "U2", which topology files write for "HCA-2".
 */
bool is_generic_part(const char *part);
