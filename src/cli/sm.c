/* ibvet sm */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "cli/wire.h"
#include "fabric/names.h"
#include "report/table.h"

static void check_managers_in_reach(const struct check_input *input, GPtrArray *findings)
{
	check_managers(input, findings);
	check_reach(input, findings);
}

static void print_manager(const struct fabric *fabric, const struct manager *manager)
{
	const struct node *node = node_of(fabric, manager->port);
	const struct port *port = port_at(fabric, manager->port);

	printf("%s: %s %s\n    LID %u, port GUID %s", manager_state_name(manager),
	       node->type == NODE_SWITCH ? "switch" : "host",
	       port_label(fabric, manager->port).text, port->lid, guid_label(port->guid).text);
	if (port->guid != node->guid)
		printf(", node GUID %s", guid_label(node->guid).text);
	if (manager->reading == READING_OK)
		printf(", priority %u", manager->priority);
	putchar('\n');
	if (port->peer != NONE)
		printf("    cabled to %s\n", port_label(fabric, port->peer).text);
}

int run_sm(const struct options *options, GError **error)
{
	g_autoptr(Fabric) fabric = source_or_scan(options, SCAN_MANAGERS, error);

	if (!fabric)
		return EXIT_COULD_NOT_RUN;
	if (!(fabric->topics & 1U << TOPIC_SUBNET_MANAGERS)) {
		fail(error, "%s does not say where the subnet managers are", fabric->source);
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(GPtrArray) findings =
		judge(check_managers_in_reach,
		      &(struct check_input){ .fabric = fabric, .rules = options->rules });
	struct report report = { .fabric = fabric, .findings = findings };

	if (format_is(options, "json")) {
		write_report_json(stdout, &report);
	} else if (format_is(options, "csv")) {
		table_write_csv(stdout, &managers_table, &report);
		write_findings(stderr, &report, terminal_style(stderr));
	} else {
		for (uint32_t i = 0; i < fabric->managers->len; i++)
			print_manager(fabric, manager_at(fabric, i));
		if (fabric->managers->len && findings->len)
			putchar('\n');
		write_findings(stdout, &report, terminal_style(stdout));
	}
	return findings_verdict(findings);
}
