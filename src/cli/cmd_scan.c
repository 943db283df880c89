/* ibvet scan */
#include "base/error.h"
#include "cli/commands.h"
#include "run/subnets.h"

static int scan_all_subnets(const struct options *options, GError **error)
{
	bool is_partial;
	g_autoptr(GPtrArray) runs = run_all_subnets(&options->settings, &is_partial, error);

	return runs ? print_subnets(options, runs, is_partial) : EXIT_COULD_NOT_RUN;
}

static bool options_go_together(const struct options *options, GError **error)
{
	const struct settings *settings = &options->settings;
	bool is_offline = settings->sources->len, has_interval = options->interval_s > 0;

	if (settings->since_us && (is_offline || has_interval))
		return fail(error, "--since compares a live scan with the history, so it does not "
				   "go with --from or --interval");
	if (options->all_subnets && (is_offline || settings->plan))
		return fail(error, "--all-subnets does not go with --from or --plan");
	if (is_offline && (has_interval || settings->probes_blamed_links))
		return fail(error, "%s needs the live fabric, so it does not go with --from",
			    settings->probes_blamed_links ? "--probe" : "--interval");
	return true;
}

int cmd_scan(const struct options *options, GError **error)
{
	if (!options_go_together(options, error))
		return EXIT_COULD_NOT_RUN;
	if (options->all_subnets && !(options->interval_s > 0))
		return scan_all_subnets(options, error);
	if (options->settings.sources->len)
		return conclude(options, run_import(&options->settings, error));
	if (options->interval_s > 0)
		return soak_for(options, options->interval_s, error);
	return conclude(options, run_scan(&options->settings, error));
}
