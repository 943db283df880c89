/* ibvet report */
#include "base/error.h"
#include "cli/archive.h"
#include "cli/commands.h"
#include "cli/outcome.h"
#include "store/verdict.h"

int run_report(const struct options *options, GError **error)
{
	const char *number = options->operands->len ? options->operands->pdata[0] : NULL;
	g_auto(StoredVerdict) verdict = { 0 };
	int64_t scan = NEWEST_SCAN;

	if (number &&
	    !g_ascii_string_to_signed(number + (*number == '@'), 10, 1, INT64_MAX, &scan, NULL)) {
		fail(error, "'%s' is not a scan's number; 'ibvet history' lists them", number);
		return EXIT_COULD_NOT_RUN;
	}

	g_autoptr(Store) store = history_open(options, error);

	if (!store || !store_load_verdict(store, scan, &verdict, error))
		return EXIT_COULD_NOT_RUN;

	g_autoptr(Analysis) analysis = verdict.is_probe && verdict.probing
					       ? NULL
					       : analysis_new(verdict.fabric, options->hosts, 0);
	struct report report = { .fabric = verdict.fabric,
				 .findings = verdict.findings,
				 .baseline_us = verdict.baseline_us,
				 .soak = verdict.is_soak ? &verdict.soak : NULL,
				 .analysis = analysis,
				 .probing = verdict.probing,
				 .timelines = verdict.timelines };

	if (!rewrite_reports(options->folder, &report, error))
		return EXIT_COULD_NOT_RUN;
	print_report(options, &report, options->folder);
	return findings_verdict(verdict.findings);
}
