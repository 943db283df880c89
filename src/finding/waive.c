#include "finding/triage_steps.h"

#include "fabric/names.h"

#include <fnmatch.h>
#include <string.h>

static bool covers(const struct waiver *waiver, const struct finding *finding)
{
	if (fnmatch(waiver->check, finding->check->name, FNM_CASEFOLD))
		return false;
	for (guint i = 0; i < finding->ends->len; i++) {
		const struct end *end = finding_end_at(finding, i);
		struct node node = { .guid = end->guid,
				     .name = end->name,
				     .description = end->description };

		if (node_matches(&node, waiver->node) &&
		    (waiver->port < 0 || waiver->port == (int)end->number))
			return true;
	}
	return !strcmp(waiver->node, "*") && waiver->port < 0;
}

static void apply(const struct waiver *waiver, struct finding *finding, const GDate *today)
{
	char date[16];

	g_date_strftime(date, sizeof(date), "%F", &waiver->expires);
	finding->waived = g_date_compare(today, &waiver->expires) <= 0;
	g_free(finding->waiver);
	finding->waiver = g_strdup_printf(finding->waived ? "waived until %s: %s"
							  : "its waiver ended on %s: %s",
					  date, waiver->reason);
	if (finding->waived)
		finding->severity = SEVERITY_INFO;
}

void waive(GPtrArray *findings, const struct rules *rules, const GDate *today)
{
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];

		for (guint w = 0; w < rules->waivers->len && finding->severity != SEVERITY_INFO;
		     w++) {
			const struct waiver *waiver =
				&g_array_index(rules->waivers, struct waiver, w);

			if (covers(waiver, finding))
				apply(waiver, finding, today);
		}
	}
}
