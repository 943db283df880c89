/* ibvet ack */
#include "base/error.h"
#include "cli/commands.h"
#include "report/status.h"
#include "run/remark.h"

int cmd_ack(const struct options *options, GError **error)
{
	struct remark remark = { options->operands, options->reason, options->until_us };

	if (!options->operands->len || !options->reason) {
		fail(error,
		     "name a problem and say why, as in 'ibvet ack leaf3:17 --reason RMA-123'");
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Status) status = status_acknowledge(&options->settings, remark, error);

	if (status && !print_as_data(options, &problems_table, status))
		write_problems(stdout, status->findings, status->now_us, style_for(options));
	return 0;
}
