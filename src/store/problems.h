#pragma once

/* Problems, to and from the history. */

#include "problem/problem.h"
#include "store/store.h"

/*
 * Those that are open: of the dumps if `imported`, and else of the live fabrics. GUIDs are unique,
 * so it loads those of all subnets. Errors show in store_check().
 */
GPtrArray *store_load_problems(struct store *store, bool imported);
/* Between store_begin_run() and store_end_run(): writes those that the run saw or closed. */
void store_save_problems(struct store *store, const struct run *run);
