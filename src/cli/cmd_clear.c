/* ibvet clear */
#include "cli/commands.h"
#include "fabric/names.h"
#include "report/show.h"
#include "run/clear.h"

enum {
	FAILURES_LISTED = 10
};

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

static void outcome_rows(const void *source, struct row *row)
{
	const struct shown *shown = source;

	for (guint i = 0; i < shown->ports->len; i++) {
		uint32_t port = g_array_index(shown->ports, uint32_t, i);
		enum reading reading = counters_of(shown->fabric, port)->reading;

		put_end(row, shown->fabric, port);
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
	       plural_s(ports->len - failures), options->settings.folder);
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

int cmd_clear(const struct options *options, GError **error)
{
	g_autoptr(Wire) wire = wire_open(&options->settings, error);
	g_autoptr(Fabric) fabric =
		wire ? wire_scan(wire, SCAN_COUNTERS | SCAN_MANAGERS | SCAN_PLUGINS, error) : NULL;
	g_autofree bool *selected = fabric ? g_new0(bool, fabric->ports->len) : NULL;

	if (!selected || !select_ports(options, fabric, selected, error) ||
	    !clear_and_record(&options->settings, wire, fabric,
			      (struct clearing){ selected, options->errors_only, print_rises },
			      error) ||
	    (options->operands->len && !record_repair(&options->settings, fabric, selected, error)))
		return EXIT_COULD_NOT_RUN;

	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));
	struct shown shown = { .fabric = fabric, .ports = ports };
	unsigned failures = 0;

	for_each_port(fabric, port)
		if (selected[port]) {
			g_array_append_val(ports, port);
			failures += counters_of(fabric, port)->reading != READING_OK;
		}
	if (!print_as_data(options, &outcome_table, &shown))
		print_outcome(options, fabric, ports, failures);
	if (failures == ports->len)
		return SEVERITY_ERROR;
	return failures || (!options->operands->len && fabric_has_gaps(fabric)) ? SEVERITY_WARNING
										: 0;
}
