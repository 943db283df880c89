/* What could not be read of the plan, and what was assumed in reading it. */
#include "check/cabling.h"

static void report_note(const struct plan_note *note, enum check_id check, enum severity severity,
			GPtrArray *findings)
{
	struct finding *finding =
		finding_add(findings, check, severity, "%s: %s", note->origin, note->text);

	finding_add_text(finding, "origin", note->origin);
	finding_add_text(finding, "reason", note->text);
}

void check_plan_notes(const struct run *run, GPtrArray *findings)
{
	const struct plan *plan = run->plan_match->plan;
	enum severity severity = plan->cables->len ? SEVERITY_WARNING : SEVERITY_ERROR;
	unsigned unlisted = plan->unread_count - plan->unread->len;

	for (guint i = 0; i < plan->unread->len; i++)
		report_note(&g_array_index(plan->unread, struct plan_note, i), CHECK_PLAN_UNREAD,
			    severity, findings);
	if (unlisted)
		finding_add_number(finding_add(findings, CHECK_PLAN_UNREAD, severity,
					       "%s more part%s of the plan could not be read",
					       count_label(unlisted).text, plural_s(unlisted)),
				   "count", unlisted);
	for (guint i = 0; i < plan->assumptions->len; i++)
		report_note(&g_array_index(plan->assumptions, struct plan_note, i),
			    CHECK_PLAN_ASSUMED, SEVERITY_INFO, findings);
}
