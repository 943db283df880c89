/* ibvet report */
#include "base/error.h"
#include "cli/commands.h"
#include "run/verdict.h"
#include "store/store.h"

int cmd_report(const struct options *options, GError **error)
{
	const char *number = options->operands->len ? options->operands->pdata[0] : NULL;
	int64_t scan = NEWEST_SCAN;

	if (number &&
	    !g_ascii_string_to_signed(number + (*number == '@'), 10, 1, INT64_MAX, &scan, NULL)) {
		fail(error, "'%s' is not a scan's number; 'ibvet history' lists them", number);
		return EXIT_COULD_NOT_RUN;
	}
	return conclude(options, run_report_again(&options->settings, scan, error));
}
