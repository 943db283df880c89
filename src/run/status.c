#include "run/status.h"

#include "base/error.h"
#include "base/host_list.h"
#include "run/history.h"
#include "store/inventory.h"
#include "store/problems.h"

struct status *status_load_open(struct store *store, bool *imported)
{
	struct status *status = status_new(problems_new(), snapshot_time_us());

	store_load_last_looks(store, false, status->looks);
	*imported = !status->looks->len;
	if (*imported)
		store_load_last_looks(store, true, status->looks);
	g_ptr_array_extend_and_steal(status->problems, store_load_problems(store, *imported));
	return status;
}

/* Or a typing error would pass for a healthy host. */
static bool are_known(struct store *store, const struct status *status, const GPtrArray *hosts,
		      GError **error)
{
	g_autoptr(Inventory) known = store_load_missing_links(store);

	store_load_hosts_elsewhere(store, 0, known);
	for_each_missing_link(known, link)
		inventory_note_elsewhere(known, link->ends[1].name, 0);
	for_each_problem(status->problems, problem)
		for (guint i = 0; i < problem->finding->ends->len; i++)
			inventory_note_elsewhere(known, finding_end_at(problem->finding, i)->name,
						 0);
	for_each_item(char, hosts, host) {
		g_autofree char *key = host_key(host);

		if (!g_hash_table_contains(known->hosts_elsewhere, key))
			return fail(error, "--hosts: the last scan knows no host named %s", host);
	}
	return true;
}

struct status *status_load(const struct settings *settings, GError **error)
{
	g_autoptr(Store) store = history_open(settings, error);
	bool imported;

	if (!store)
		return NULL;
	store_begin_reading(store);

	g_autoptr(Status) status = status_load_open(store, &imported);

	status->since_us = settings->since_us;
	if (settings->since_us)
		g_ptr_array_extend_and_steal(
			status->closed,
			store_load_closed_problems(store, imported, settings->since_us));
	store_load_service_notes(store, status->service_notes);
	if ((settings->hosts->len && !imported &&
	     !are_known(store, status, settings->hosts, error)) ||
	    !store_check(store, error))
		return NULL;
	if (settings->hosts->len)
		status_narrow(status, settings->hosts);
	status_group(status, settings->rules->stale_s);
	return g_steal_pointer(&status);
}
