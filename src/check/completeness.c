/* Unknown is never healthy. */
#include "check/check.h"

void check_completeness(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;
	bool would_pass = findings_verdict(findings) == SEVERITY_INFO;

	if (fabric->shortfall)
		finding_set_action(finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
					       "%s", fabric->shortfall),
				   "use a whole copy of the file");
	else if (fabric->cut_short || (run->probing && run->probing->was_interrupted && !run->soak))
		finding_set_action(
			finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
				    "the %s was stopped after %s, before it had %s everything",
				    run->probing ? "run" : "scan",
				    duration_label(fabric->duration_us / 1e6).text,
				    run->probing ? "tested" : "read"),
			"%s again, and allow more time", run->probing ? "run it" : "scan");
	else if (run->soak && run->soak->interrupted && would_pass)
		finding_set_action(finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
					       "the watch ended after %s of %s",
					       duration_label(run->soak->totals.seconds).text,
					       duration_label(run->soak->planned_seconds).text),
				   "run it again, if you need the whole time");
	else if (!run->summary.complete && would_pass)
		finding_set_action(finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
					       "some questions went unanswered"),
				   "see 'ibvet scan --all' for which");
}
