/* ibvet sm */
#include "base/error.h"
#include "base/terminal.h"
#include "cli/commands.h"
#include "fabric/names.h"
#include "report/table.h"
#include "run/source.h"
#include "run/subnets.h"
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

static void print_managers(const struct run *run)
{
	const struct fabric *fabric = run->fabric;

	for (uint32_t i = 0; i < fabric->managers->len; i++)
		print_manager(fabric, manager_at(fabric, i));
	if (fabric->managers->len && run->findings->len)
		putchar('\n');
	print_findings(stdout, run->findings);
}

static void print_subnet(const struct options *options, const struct run *run, bool is_first)
{
	if (format_is(options, "csv")) {
		(is_first ? table_write_csv : table_write_csv_rows)(stdout, &managers_table, run);
		print_findings(stderr, run->findings);
		return;
	}
	printf("%sSubnet of %s\n", is_first ? "" : "\n", run->fabric->source);
	print_managers(run);
}

static int list_all_subnets(const struct options *options, GError **error)
{
	g_autoptr(GPtrArray) subnets = subnets_read(&options->settings, SCAN_MANAGERS);
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
	bool is_partial;

	if (!subnets_drop_failed(&options->settings, subnets, &is_partial, error))
		return EXIT_COULD_NOT_RUN;

	enum severity verdict = is_partial ? SEVERITY_WARNING : SEVERITY_INFO;

	for_each_item(struct subnet, subnets, subnet) {
		struct run *run =
			run_new(RUN_SCAN, &options->settings, g_steal_pointer(&subnet->fabric));

		run_judge_only(run, check_managers_in_reach);
		verdict = MAX(verdict, findings_verdict(run->findings));
		if (!format_is(options, "json"))
			print_subnet(options, run, !runs->len);
		g_ptr_array_add(runs, run);
	}
	if (format_is(options, "json"))
		write_subnets_json(stdout, runs, verdict);
	return verdict;
}

static int list_one_subnet(const struct options *options, GError **error)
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
		print_managers(run);
	}
	return findings_verdict(run->findings);
}

int cmd_sm(const struct options *options, GError **error)
{
	if (!options->all_subnets)
		return list_one_subnet(options, error);
	if (!options->settings.sources->len)
		return list_all_subnets(options, error);
	fail(error, "--all-subnets does not go with --from");
	return EXIT_COULD_NOT_RUN;
}
