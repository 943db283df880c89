#include "run/clear.h"

#include "base/error.h"
#include "base/host_list.h"
#include "base/interrupt.h"
#include "fabric/lookup.h"
#include "fabric/values.h"
#include "store/actions.h"

#include <string.h>

bool clear_phy(struct wire *wire, struct fabric *fabric, const bool *selected,
	       const char **failures, GError **error)
{
	const double clock_slack_s = 5;
	g_autofree bool *ports = g_new0(bool, fabric->ports->len);
	g_autofree bool *nodes = g_new0(bool, fabric->nodes->len);
	int64_t started_us = g_get_monotonic_time();

	for_each_port(fabric, port) {
		ports[port] = selected[port] && peer_of(fabric, port) != NONE &&
			      !link_is_internal(fabric, port);
		nodes[port_at(fabric, port)->node] |= ports[port];
	}
	if (!wire_reset_phy(wire, fabric, ports, failures, error))
		return false;
	/* A count of zero may have no value, and so would not replace the old one. */
	for_each_port(fabric, port)
		if (ports[port])
			fabric_remove_reals(fabric, port);
	if (!wire_ask_plugins(wire, SCAN_PHY, fabric, nodes, error))
		return false;

	double most_s =
		(double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC + clock_slack_s;

	for_each_port(fabric, port)
		if (ports[port] && !failures[port] &&
		    value_number(find_value(fabric, port, VALUE_PHY_SECONDS)) > most_s)
			failures[port] = "ignored";
	return true;
}

static bool clear_phy_and_tell(struct wire *wire, struct fabric *fabric, const bool *selected,
			       GError **error)
{
	g_autofree const char **failures = g_new0(const char *, fabric->ports->len);
	unsigned count = 0;

	if (!clear_phy(wire, fabric, selected, failures, error))
		return false;
	for_each_port(fabric, port)
		count += failures[port] != NULL;
	if (count)
		g_message("could not reset the physical counters of %s port%s",
			  count_label(count).text, plural_s(count));
	return true;
}

bool clear_and_record(const struct settings *settings, struct wire *wire, struct fabric *fabric,
		      struct clearing clearing, GError **error)
{
	const bool *selected = clearing.selected;
	g_autofree bool *everything = NULL;

	if (fabric->cut_short)
		return fail(error, "nothing was cleared: the scan before it was stopped");
	if (!scan_record(RUN_SCAN, settings, fabric, clearing.listen, error)) {
		g_prefix_error(error,
			       "nothing was cleared, since the counts could not be stored first: ");
		return false;
	}
	if (interrupt_count())
		return fail(error, "nothing was cleared: interrupted");
	if (!selected) {
		everything = g_new(bool, fabric->ports->len);
		memset(everything, true, fabric->ports->len);
		selected = everything;
	}

	int64_t started_us = snapshot_time_us();

	if (settings->phy &&
	    !(clearing.phy_failures
		      ? clear_phy(wire, fabric, selected, clearing.phy_failures, error)
		      : clear_phy_and_tell(wire, fabric, selected, error)))
		return false;
	if (!wire_read_counters(
		    wire, fabric, selected,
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
