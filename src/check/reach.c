/* What the scan itself ran into: silence, nonsense, loss and change. */
#include "check/check.h"

#include "check/devices.h"
#include "fabric/names.h"

static void report_silence(const struct run *run, uint32_t port, GPtrArray *findings)
{
	const struct missing_link *known = inventory_missing_at(run->inventory, port);

	/* check_missing_links() names what was there. */
	if (known && !known->is_retired && !run->fabric->cut_short)
		return;
	if (lacks_aggregation_node(run, port))
		return;

	struct finding *finding = finding_add(findings, CHECK_UNREACHABLE, SEVERITY_ERROR,
					      "has a link, but nothing behind it answers");

	finding_set_plural(finding, "have a link, but nothing behind them answers");
	finding_add_text(finding, "state", port_state_name(port_at(run->fabric, port)->state));
	finding_add_end(finding, port);
	finding->cuts_routes = true;
}

static void report_hop_limit(uint32_t port, unsigned hops, GPtrArray *findings)
{
	struct finding *finding =
		finding_add(findings, CHECK_UNREACHABLE, SEVERITY_ERROR,
			    "leads further than the %u hops that %s", hops,
			    hops < MAX_HOPS ? "were asked for" : "a directed route may have");

	finding_set_plural(finding, "lead further than %u hops", hops);
	finding_set_action(finding, "scan, and run the subnet manager, nearer the fabric's middle");
	finding_add_number(finding, "hops", hops);
	finding_add_end(finding, port);
	finding->cuts_routes = true;
}

static struct finding *report_detail(const struct incident *incident, enum check_id check,
				     enum severity severity, const char *lead, GPtrArray *findings)
{
	struct finding *finding =
		finding_add(findings, check, severity, "%s%s", lead, incident->detail);

	finding_add_text(finding, "detail", incident->detail);
	finding_add_end(finding, incident->port);
	return finding;
}

/* One finding for all that a port left unanswered. Returns the last of those incidents. */
static uint32_t report_unanswered(const struct fabric *fabric, uint32_t index, GPtrArray *findings)
{
	struct incident all = *incident_at(fabric, index);
	g_autoptr(GString) attributes = g_string_new(all.detail);

	for (; index + 1 < fabric->incidents->len; index++) {
		const struct incident *next = incident_at(fabric, index + 1);

		if (next->port != all.port || next->kind != all.kind)
			break;
		if (!g_str_equal(next->detail, incident_at(fabric, index)->detail))
			g_string_append_printf(attributes, ", %s", next->detail);
	}
	all.detail = attributes->str;
	finding_set_plural(report_detail(&all, CHECK_NODE_UNREADABLE, SEVERITY_WARNING,
					 "did not give its ", findings),
			   "or nodes left queries unanswered");
	return index;
}

void check_reach(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;

	for (uint32_t i = 0; i < fabric->incidents->len; i++) {
		const struct incident *incident = incident_at(fabric, i);
		struct finding *finding;

		switch (incident->kind) {
		case INCIDENT_SILENT_PEER:
			report_silence(run, incident->port, findings);
			break;
		case INCIDENT_HOP_LIMIT:
			report_hop_limit(incident->port, incident->sent, findings);
			break;
		case INCIDENT_LOSS:
			report_loss(fabric, incident, findings);
			break;
		case INCIDENT_BAD_REPLY:
			finding = report_detail(incident, CHECK_BAD_REPLY, SEVERITY_ERROR,
						"leads to a broken device: ", findings);
			finding_set_plural(finding, "lead to a broken device: %s",
					   incident->detail);
			finding->cuts_routes = true;
			break;
		case INCIDENT_UNANSWERED:
			i = report_unanswered(fabric, i, findings);
			break;
		case INCIDENT_LID_CHANGED:
		case INCIDENT_LINK_CHANGED:
			finding = report_detail(incident, CHECK_SCAN_CHANGED, SEVERITY_WARNING,
						"changed during the scan: ", findings);
			finding_set_plural(finding, "changed during the scan: %s",
					   incident->kind == INCIDENT_LID_CHANGED
						   ? "LIDs were reassigned"
						   : "links went down, came up or moved");
			finding->cuts_routes = true;
			break;
		default:
			break;
		}
	}
}
