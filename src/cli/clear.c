/* ibvet clear */
#include "base/error.h"
#include "base/host_list.h"
#include "cli/clearing.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/terminal.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "fabric/summary.h"
#include "report/table.h"
#include "store/actions.h"

#include <string.h>

enum {
	FAILURES_LISTED = 10
};

bool clear_and_record(const struct options *options, struct wire *wire, struct fabric *fabric,
		      const bool *selected, GError **error)
{
	g_autofree bool *everything = selected ? NULL : g_new(bool, fabric->ports->len);

	if (fabric->cut_short)
		return fail(error, "nothing was cleared: the scan before it was stopped");
	if (!record(options, SCAN_KIND_SCAN, fabric, error)) {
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
		    COUNTERS_BELOW(options->errors_only ? ERROR_COUNTER_COUNT : COUNTER_COUNT),
		    error))
		return false;
	fabric->time_us = started_us;
	fabric->duration_us = snapshot_time_us() - started_us;
	if (record(options, SCAN_KIND_CLEAR, fabric, error))
		return true;
	g_prefix_error(error, "the counters were cleared, but that could not be recorded: ");
	return false;
}

static bool select_links_or_hosts(const struct fabric *fabric, const char *text, bool *selected,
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

static bool select_ports(const struct options *options, const struct fabric *fabric, bool *selected,
			 GError **error)
{
	for (uint32_t port = 0; !options->operands->len && port < fabric->ports->len; port++)
		mark_link(fabric, port, selected);
	for (guint i = 0; i < options->operands->len; i++)
		if (!select_links_or_hosts(fabric, options->operands->pdata[i], selected, error)) {
			g_prefix_error(error, "nothing was cleared: ");
			return false;
		}
	return true;
}

static void outcome_rows(const struct report *report, struct row *row)
{
	for (guint i = 0; i < report->shown_ports->len; i++) {
		uint32_t port = g_array_index(report->shown_ports, uint32_t, i);
		enum reading reading = counters_of(report->fabric, port)->reading;

		put_end(row, report->fabric, port);
		put_text(row, reading == READING_OK ? "cleared" : reading_name(reading));
		row_end(row);
	}
}

static const struct table outcome_table = { "ports", "node,guid,name,port,status", outcome_rows };

static void print_outcome(const struct options *options, const struct fabric *fabric,
			  const GArray *ports, unsigned failures)
{
	unsigned listed = 0;

	printf("Cleared the %scounters of %s port%s; %s/ibvet.db has what they held.\n",
	       options->errors_only ? "error " : "", count_label(ports->len - failures).text,
	       plural_s(ports->len - failures), options->folder);
	if (failures)
		printf("Could not clear %s:\n", count_label(failures).text);
	for (guint i = 0; i < ports->len && listed < FAILURES_LISTED; i++) {
		uint32_t port = g_array_index(ports, uint32_t, i);
		enum reading reading = counters_of(fabric, port)->reading;

		if (reading != READING_OK && ++listed)
			printf("    - %s (%s)\n", port_label(fabric, port).text,
			       reading_name(reading));
	}
	if (listed < failures)
		printf("    - and %s more\n", count_label(failures - listed).text);
	if (!options->operands->len && fabric_has_gaps(fabric))
		puts("Part of the fabric is out of reach and was not cleared; 'ibvet scan' says "
		     "where.");
}

static bool note_repair(const struct options *options, const struct fabric *fabric,
			const bool *selected, GError **error)
{
	g_autoptr(Store) store = history_open(options, error);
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

int run_clear(const struct options *options, GError **error)
{
	g_autoptr(Wire) wire = wire_open(options, error);
	g_autoptr(Fabric) fabric =
		wire ? wire_scan(wire, SCAN_COUNTERS | SCAN_MANAGERS | SCAN_PLUGINS, error) : NULL;
	g_autofree bool *selected = fabric ? g_new0(bool, fabric->ports->len) : NULL;

	if (!selected || !select_ports(options, fabric, selected, error) ||
	    !clear_and_record(options, wire, fabric, selected, error) ||
	    (options->operands->len && !note_repair(options, fabric, selected, error)))
		return EXIT_COULD_NOT_RUN;

	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));
	struct report report = { .fabric = fabric, .shown_ports = ports };
	unsigned failures = 0;

	for_each_port(fabric, port)
		if (selected[port]) {
			g_array_append_val(ports, port);
			failures += counters_of(fabric, port)->reading != READING_OK;
		}
	if (format_is(options, "json"))
		tables_write_json(stdout, (const struct table *[]){ &outcome_table, NULL },
				  &report);
	else if (format_is(options, "csv"))
		table_write_csv(stdout, &outcome_table, &report);
	else
		print_outcome(options, fabric, ports, failures);
	if (failures == ports->len)
		return SEVERITY_ERROR;
	return failures || (!options->operands->len && fabric_has_gaps(fabric)) ? SEVERITY_WARNING
										: 0;
}
