#pragma once

/* A fabric's nodes, under every GUID and name by which a plan may call them. */

#include "plan/plan.h"

/* In place of a node: more than one fits. */
#define SEVERAL (NONE - 1)

struct directory *directory_new(const struct fabric *fabric);
void directory_free(struct directory *directory);
typedef struct directory Directory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Directory, directory_free)

/* These give a node, NONE or SEVERAL. */
uint32_t directory_find_guid(const struct directory *directory, uint64_t guid);
uint32_t directory_find_name(const struct directory *directory, const struct plan_end *end);
/* By the name of its host or chassis alone. */
uint32_t directory_find_system(const struct directory *directory, const struct plan_end *end);
bool directory_has_system(const struct directory *directory, const char *system);

/* The same for all names of one host. Free it. */
char *plan_host_key(const char *name);
/* None, or one such as "U2", which is how topology files write "HCA-2". */
bool is_generic_part(const char *part);
