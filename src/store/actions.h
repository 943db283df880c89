#pragma once

/* The record of changes to ports. */

#include "problem/problem.h"
#include "store/store.h"

struct action {
	const char *name, *user, *before;
	const char *undo, *reason; /* or NULL */
	uint32_t port;
};

/* Before the port is touched. Returns the record's number, or 0 if it failed. */
int64_t store_begin_action(struct store *store, const struct fabric *fabric,
			   const struct action *action, GError **error);
/* `after` may be NULL. */
bool store_end_action(struct store *store, int64_t number, const char *after, const char *result,
		      GError **error);
/*
 * That somebody cleared these links by name, as after a repair: their earlier drops and rises are
 * forgiven.
 */
bool store_note_cleared_links(struct store *store, const struct fabric *fabric, const bool *ports,
			      const char *user, GError **error);

/* The number of the newest record, or 0. */
int64_t store_last_action(struct store *store);
/* In a transaction: that somebody did this to a stored problem. `reason` may be NULL. */
void store_note_action(struct store *store, const struct problem *problem, const char *name,
		       const char *user, const char *reason);

/*
 * What was cabled to the ports of `fabric` that ibvet disabled and that still are, as a fabric of
 * bare nodes with names. There, the `peer` of such a port is the disabled port of `fabric`.
 */
struct fabric *store_load_cut_peers(struct store *store, const struct fabric *fabric,
				    GError **error);
