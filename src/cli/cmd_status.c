/* ibvet status */
#include "cli/commands.h"
#include "report/status.h"
#include "run/status.h"

int cmd_status(const struct options *options, GError **error)
{
	g_autoptr(Status) status = status_load(&options->settings, error);

	if (!status)
		return EXIT_COULD_NOT_RUN;
	if (format_is(options, "hostlist"))
		print_hosts_to_drain(status->findings, NULL);
	else if (format_is(options, "json"))
		write_status_json(stdout, status);
	else if (!print_as_data(options, &problems_table, status) &&
		 (!options->quiet || findings_verdict(status->findings)))
		write_status(stdout, status, style_for(options));
	return findings_verdict(status->findings);
}
