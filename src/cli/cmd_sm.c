/* ibvet sm */
#include "base/error.h"
#include "base/terminal.h"
#include "cli/commands.h"
#include "fabric/names.h"
#include "report/table.h"
#include "run/source.h"
#include "run/verdict.h"
#include "run/wire.h"

static void check_managers_in_reach(const struct run *run, GPtrArray *findings)
{
	check_managers(run, findings);
	check_reach(run, findings);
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

int cmd_sm(const struct options *options, GError **error)
{
	struct fabric *fabric = source_or_scan(&options->settings, SCAN_MANAGERS, error);
	g_autoptr(Run) run = run_new(RUN_SCAN, &options->settings, fabric);

	if (!fabric)
		return EXIT_COULD_NOT_RUN;
	if (!(fabric->topics & 1U << TOPIC_SUBNET_MANAGERS)) {
		fail(error, "%s does not say where the subnet managers are", fabric->source);
		return EXIT_COULD_NOT_RUN;
	}

	run_judge_only(run, check_managers_in_reach);
	if (format_is(options, "json")) {
		write_report_json(stdout, run);
	} else if (print_as_data(options, &managers_table, run)) {
		print_findings(stderr, run->findings);
	} else {
		for (uint32_t i = 0; i < fabric->managers->len; i++)
			print_manager(fabric, manager_at(fabric, i));
		if (fabric->managers->len && run->findings->len)
			putchar('\n');
		print_findings(stdout, run->findings);
	}
	return findings_verdict(run->findings);
}
