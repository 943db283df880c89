#include "ibdiagnet/rails.h"

#include "check/check.h"
#include "ibdiagnet/events.h"

static bool has_adapter_that_fits(const struct fabric *fabric, const struct finding *finding,
				  const GRegex *filter)
{
	for (guint i = 0; i < finding->ends->len; i++) {
		const struct node *node = node_of(fabric, finding_end(finding, i));

		if (node->type == NODE_ADAPTER && g_regex_match(filter, node->description, 0, NULL))
			return true;
	}
	return false;
}

void events_add_rails(struct dump *dump, struct analysis *analysis, const GRegex *filter)
{
	g_autoptr(GPtrArray) findings = findings_new();

	dump->has_rails = validate_rails(
		&(struct run){ .fabric = dump->fabric, .analysis = analysis }, findings);
	for (guint i = findings->len; filter && i-- > 0;)
		if (!has_adapter_that_fits(dump->fabric, findings->pdata[i], filter))
			g_ptr_array_remove_index(findings, i);
	/* In place of what the checks of discovery found, which is a part of this. */
	g_array_set_size(dump->events[STEP_RAILS], 0);
	events_add_findings(dump, findings);
	if (!dump->has_rails)
		dump_add_event(
			dump, STEP_RAILS,
			(struct event){ SEVERITY_WARNING, ABOUT_CLUSTER, NONE, "NO_RAILS",
					"No rails were found: the leaves do not each take one "
					"adapter of every host, going by the adapters' names",
					NULL });
}
