#pragma once

/* Problems, to and from the history. */

#include "problem/status.h"
#include "store/store.h"

/*
 * Those that are open: of the dumps if `imported`, and else of the live fabrics. GUIDs are unique,
 * so it loads those of all subnets. Errors show in store_check().
 */
GPtrArray *store_load_problems(struct store *store, bool imported);
/* The same for those that were alarms and have closed since that time, the earliest first. */
GPtrArray *store_load_closed_problems(struct store *store, bool imported, int64_t since_us);
/* In a transaction: writes those that were seen, changed or closed at this time. */
void store_save_problems(struct store *store, const GPtrArray *problems, bool imported,
			 int64_t time_us);
/* Whether this live fabric has an alarm of this check that nobody has acknowledged. */
bool store_has_open_problem(struct store *store, const struct fabric *fabric,
			    const struct check *check);

/* Appends a struct last_look for each subnet's last whole scan and last probe, the newest first. */
void store_load_last_looks(struct store *store, bool imported, GArray *looks);
