#include "run/clear.h"

#include "base/error.h"
#include "base/host_list.h"
#include "base/interrupt.h"
#include "fabric/lookup.h"
#include "store/actions.h"

#include <string.h>

bool clear_and_record(const struct settings *settings, struct wire *wire, struct fabric *fabric,
		      struct clearing clearing, GError **error)
{
	const bool *selected = clearing.selected;
	g_autofree bool *everything = selected ? NULL : g_new(bool, fabric->ports->len);

	if (fabric->cut_short)
		return fail(error, "nothing was cleared: the scan before it was stopped");
	if (!scan_record(RUN_SCAN, settings, fabric, clearing.listen, error)) {
		g_prefix_error(error,
			       "nothing was cleared, since the counts could not be stored first: ");
		return false;
	}
	if (interrupt_count())
		return fail(error, "nothing was cleared: interrupted");
	if (everything)
		memset(everything, true, fabric->ports->len);

	int64_t started_us = snapshot_time_us();

	if (!wire_read_counters(
		    wire, fabric, selected ? selected : everything,
		    COUNTERS_BELOW(clearing.errors_only ? ERROR_COUNTER_COUNT : COUNTER_COUNT),
		    error))
		return false;
	fabric->time_us = started_us;
	fabric->duration_us = snapshot_time_us() - started_us;
	if (scan_record(RUN_CLEAR, settings, fabric, clearing.listen, error))
		return true;
	g_prefix_error(error, "the counters were cleared, but that could not be recorded: ");
	return false;
}

bool select_links_or_hosts(const struct fabric *fabric, const char *text, bool *selected,
			   GError **error)
{
	g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);

	/* A description may hold brackets or commas too. */
	if (fabric_select_links(fabric, text, selected, NULL))
		return true;
	if (!strpbrk(text, "[,") || !host_list_expand(text, hosts, NULL))
		return fabric_select_links(fabric, text, selected, error);
	for (guint i = 0; i < hosts->len; i++)
		if (!fabric_select_links(fabric, hosts->pdata[i], selected, error))
			return false;
	return true;
}

bool record_repair(const struct settings *settings, const struct fabric *fabric,
		   const bool *selected, GError **error)
{
	g_autoptr(Store) store = history_open(settings, error);
	g_autofree char *user = history_user();
	g_autofree bool *cleared = g_new0(bool, fabric->ports->len);

	for_each_link(fabric, port)
		cleared[port] = selected[port] &&
				counters_of(fabric, port)->reading == READING_OK &&
				counters_of(fabric, peer_of(fabric, port))->reading == READING_OK;
	if (store && store_note_cleared_links(store, fabric, cleared, user, error))
		return true;
	g_prefix_error(error, "the counters were cleared, but that could not be recorded: ");
	return false;
}
