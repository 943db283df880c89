/* ibvet topology */
#include "base/terminal.h"
#include "cli/commands.h"
#include "report/table.h"
#include "run/source.h"
#include "run/verdict.h"

int cmd_topology(const struct options *options, GError **error)
{
	struct fabric *fabric = source_or_scan(&options->settings, 0, error);
	g_autoptr(Run) run = run_new(RUN_SCAN, &options->settings, fabric);

	if (!fabric)
		return EXIT_COULD_NOT_RUN;

	run_judge_only(run, check_reach);
	run->analysis = g_new0(struct analysis, 1);
	run->analysis->shape = shape_new(fabric);
	if (format_is(options, "json"))
		run_write_json(stdout, (const struct table *[]){ &nodes_table, &links_table, NULL },
			       run);
	else if (format_is(options, "csv"))
		table_write_csv(stdout, &links_table, run);
	else if (format_is(options, "ibnetdiscover"))
		write_ibnetdiscover(stdout, run);
	else if (format_is(options, "dot"))
		write_dot(stdout, run);
	else if (format_is(options, "slurm"))
		write_slurm_topology(stdout, run);
	else
		write_topology_top(stdout, fabric);
	/* Whoever saves this as the fabric's plan must know what it lacks. */
	fflush(stdout);
	print_findings(stderr, run->findings);
	return findings_verdict(run->findings);
}
