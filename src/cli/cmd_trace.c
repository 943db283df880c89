/* ibvet trace */
#include "base/error.h"
#include "cli/commands.h"
#include "report/trace.h"
#include "run/source.h"
#include "run/trace.h"

int cmd_trace(const struct options *options, GError **error)
{
	char **names = (char **)options->operands->pdata;

	if (options->operands->len < 2) {
		fail(error,
		     "name the source and the destination, as in 'ibvet trace node01 node02'");
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Wire) wire = NULL;
	g_autoptr(Fabric) fabric = source_or_wire(&options->settings, 0, &wire, error);
	g_auto(Trace) trace = { 0 };

	if (!fabric || !trace_between(&trace, wire, fabric, names[0], names[1], error))
		return EXIT_COULD_NOT_RUN;
	if (!print_all_as_data(options, (const struct table *[]){ &paths_table, &hops_table, NULL },
			       &hops_table, &trace))
		write_trace(stdout, &trace);
	return trace_verdict(&trace);
}
