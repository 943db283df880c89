/* ibvet port */
#include "cli/commands.h"
#include "port/print.h"

int cmd_port(const struct options *options, GError **error)
{
	struct port_consent consent = { options->yes, options->force };
	bool is_json = format_is(options, "json");
	g_auto(PortPlan) plan = { 0 };

	if (!port_plan_parse(&plan, (char **)options->operands->pdata, options->operands->len,
			     error))
		return EXIT_COULD_NOT_RUN;

	struct port_outcome outcome = port_change(&plan, &options->settings, consent,
						  is_json ? NULL : print_port_plan, error);

	if (!outcome.result)
		return EXIT_COULD_NOT_RUN;
	if (is_json)
		print_port_json(&plan, &outcome);
	else
		print_port_outcome(&plan, &outcome, options->settings.wire.keys);
	g_free(outcome.after);
	return outcome.result->severity;
}
