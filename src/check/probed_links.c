/* A link that trained below its rate carries all of that, and so passes a probe. */
#include "check/check.h"

static bool is_about_rate(const struct finding *finding)
{
	return finding->severity > SEVERITY_INFO && (finding->check == &checks[CHECK_LINK_WIDTH] ||
						     finding->check == &checks[CHECK_LINK_SPEED]);
}

void check_probed_links(const struct run *run, GPtrArray *findings)
{
	const struct probing *probing = run->probing;
	g_autoptr(GPtrArray) rates = findings_new();
	g_autofree struct probed_link **links =
		g_new0(struct probed_link *, run->fabric->ports->len + 1);

	for (guint i = 0; i < probing->links->len; i++)
		links[probed_link_at(probing, i)->port] = probed_link_at(probing, i);
	check_rates(run, rates);
	for_each_finding(rates, finding) {
		if (!is_about_rate(finding) || !links[finding_end(finding, 0)])
			continue;
		for (guint i = 0; i < finding->ends->len; i++) {
			struct probed_link *link = links[finding_end(finding, i)];

			if (link && (link->status == LINK_OK || link->status == LINK_PRESUMED ||
				     link->status == LINK_PARTLY_TESTED))
				link->status = LINK_DEGRADED;
		}
		/* A scan reports it anyway, and a stored snapshot may be out of date. */
		if (run->kind == RUN_PROBE && probing->routes == ROUTES_LIVE)
			g_ptr_array_add(findings, finding_copy(finding));
	}
}
