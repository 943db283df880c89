/* ibvet topology */
#include "cli/commands.h"
#include "cli/outcome.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "report/table.h"

int run_topology(const struct options *options, GError **error)
{
	g_autoptr(Fabric) fabric = source_or_scan(options, 0, error);

	if (!fabric)
		return EXIT_COULD_NOT_RUN;

	g_autoptr(GPtrArray) findings = judge(
		check_reach, &(struct check_input){ .fabric = fabric, .rules = options->rules });
	g_autoptr(Shape) shape = shape_new(fabric);
	struct report report = { .fabric = fabric,
				 .findings = findings,
				 .analysis = &(struct analysis){ .shape = shape } };

	if (format_is(options, "json"))
		tables_write_json(stdout,
				  (const struct table *[]){ &nodes_table, &links_table, NULL },
				  &report);
	else if (format_is(options, "csv"))
		table_write_csv(stdout, &links_table, &report);
	else if (format_is(options, "ibnetdiscover"))
		write_ibnetdiscover(stdout, &report);
	else if (format_is(options, "dot"))
		write_dot(stdout, &report);
	else if (format_is(options, "slurm"))
		write_slurm_topology(stdout, &report);
	else
		write_topology_top(stdout, &report);
	/* Whoever saves this as the fabric's plan must know what it lacks. */
	fflush(stdout);
	write_findings(stderr, &report, terminal_style(stderr));
	return findings_verdict(findings);
}
