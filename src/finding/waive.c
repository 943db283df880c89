#include "finding/triage_steps.h"

#include "fabric/names.h"

#include <fnmatch.h>
#include <string.h>

static bool covers(const struct waiver *waiver, const struct finding *finding,
		   const struct fabric *fabric)
{
	if (fnmatch(waiver->check, finding->check->name, FNM_CASEFOLD))
		return false;
	for (guint i = 0; i < finding->ends->len; i++) {
		uint32_t port = finding_end(finding, i);

		if (node_matches(node_of(fabric, port), waiver->node) &&
		    (waiver->port < 0 || waiver->port == port_at(fabric, port)->number))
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

void waive(GPtrArray *findings, const struct fabric *fabric, const struct rules *rules,
	   const GDate *today)
{
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];

		for (guint w = 0; w < rules->waivers->len && finding->severity != SEVERITY_INFO;
		     w++) {
			const struct waiver *waiver =
				&g_array_index(rules->waivers, struct waiver, w);

			if (covers(waiver, finding, fabric))
				apply(waiver, finding, today);
		}
	}
}
