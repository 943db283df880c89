/* ibvet soak */
#include "base/error.h"
#include "cli/commands.h"
#include "run/soak.h"

#include <signal.h>

static int soak_all_subnets(const struct options *options, struct soak_request request,
			    GError **error)
{
	if (request.under_load || options->settings.plan) {
		fail(error, "--all-subnets does not go with --load or --plan");
		return EXIT_COULD_NOT_RUN;
	}

	bool is_partial;
	g_autoptr(GPtrArray) runs =
		run_soak_of_subnets(&options->settings, request, &is_partial, error);

	return runs ? print_subnets(options, runs, is_partial) : EXIT_COULD_NOT_RUN;
}

int soak_for(const struct options *options, double seconds, GError **error)
{
	struct soak_request request = { seconds, options->interval_s, options->clear, options->load,
					print_rises };

	/* Ctrl-C also ends the reader in "ibvet soak 2>&1 | tee", before the scan is stored. */
	signal(SIGPIPE, SIG_IGN);
	if (options->all_subnets)
		return soak_all_subnets(options, request, error);
	return conclude(options, run_soak(&options->settings, request, error));
}

int cmd_soak(const struct options *options, GError **error)
{
	if (options->duration_s > 0)
		return soak_for(options, options->duration_s, error);
	fail(error, "say how long to soak, such as --duration 30m");
	return EXIT_COULD_NOT_RUN;
}
