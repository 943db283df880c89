/* ibvet watch */
#include "cli/commands.h"
#include "watch/watch.h"

int cmd_watch(const struct options *options, GError **error)
{
	struct watch_request request = { options->interval_s, options->count,
					 options->hook,	      options->metrics_file,
					 options->listen,     format_is(options, "json"),
					 options->lists_all };

	return watch_fabric(&options->settings, &request, error);
}
