/* Moves symptoms under their cause. */
#include "finding/triage_steps.h"

enum scope {
	SAME_CABLE,
	SAME_NODE, /* or one of its cables */
	ANYWHERE, /* if the cause cuts routes */
};

/* The first row that fits a symptom takes it. */
static const struct consequence {
	enum check_id cause, symptom;
	enum scope scope;
} consequences[] = {
	{ CHECK_DUPLICATE_GUID, CHECK_DUPLICATE_NAME, SAME_NODE },
	{ CHECK_DUPLICATE_GUID, CHECK_DUPLICATE_LID, SAME_NODE },
	{ CHECK_DUPLICATE_GUID, CHECK_NO_LID, SAME_NODE },
	{ CHECK_DUPLICATE_GUID, CHECK_LINK_STATE, SAME_NODE },
	{ CHECK_UNREACHABLE, CHECK_PLAN_MISSING, SAME_CABLE },
	{ CHECK_BAD_REPLY, CHECK_PLAN_MISSING, SAME_CABLE },
	{ CHECK_PLAN_MISSING, CHECK_LINK_DOWN, SAME_CABLE },
	{ CHECK_PLAN_MISWIRED, CHECK_LINK_DOWN, SAME_CABLE },
	{ CHECK_PLAN_MISWIRED, CHECK_LINK_LOOPBACK, SAME_CABLE },
	{ CHECK_PLAN_MISSING, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_PLAN_MISWIRED, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_UNREACHABLE, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_BAD_REPLY, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_LINK_DOWN, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_SCAN_CHANGED, CHECK_UPLINKS, ANYWHERE },
	{ CHECK_ROUTE_DEAD_END, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_LINK_LOOPBACK, CHECK_UPLINKS, SAME_NODE },
	{ CHECK_PLAN_SWAPPED, CHECK_RAIL, SAME_CABLE },
	{ CHECK_PLAN_MISWIRED, CHECK_RAIL, SAME_CABLE },
	{ CHECK_UNREACHABLE, CHECK_ROUTE_DEAD_END, SAME_CABLE },
	{ CHECK_PLAN_MISSING, CHECK_ROUTE_DEAD_END, SAME_CABLE },
	{ CHECK_LINK_STATE, CHECK_ROUTE_DEAD_END, SAME_CABLE },
	{ CHECK_DUPLICATE_LID, CHECK_ROUTE_DEAD_END, SAME_CABLE },
	{ CHECK_ROUTE_DEAD_END, CHECK_LINK_DOWN, SAME_CABLE },
	{ CHECK_ROUTE_DEAD_END, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_ROUTE_LOOP, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_ROUTE_DEAD_END, CHECK_MULTICAST_CUT, ANYWHERE },
	{ CHECK_LINK_STATE, CHECK_NO_LID, SAME_CABLE },
	{ CHECK_LINK_STATE, CHECK_COUNTER_UNREADABLE, SAME_CABLE },
	{ CHECK_LINK_LOSS, CHECK_NODE_UNREADABLE, ANYWHERE },
	{ CHECK_LINK_LOSS, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_LINK_STATE, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_LINK_DOWN, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_SCAN_CHANGED, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_LINK_DOWN, CHECK_SCAN_CHANGED, SAME_CABLE },
	{ CHECK_DUPLICATE_GUID, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_BAD_REPLY, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_BAD_REPLY, CHECK_SCAN_CHANGED, SAME_CABLE },
	{ CHECK_UNREACHABLE, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_UNREACHABLE, CHECK_SM_NONE, ANYWHERE },
	{ CHECK_SM_NONE, CHECK_LINK_STATE, ANYWHERE },
	{ CHECK_SM_NONE, CHECK_NO_LID, ANYWHERE },
	{ CHECK_SM_NONE, CHECK_COUNTER_UNREADABLE, ANYWHERE },
	{ CHECK_SM_MULTIPLE, CHECK_DUPLICATE_LID, ANYWHERE },
	{ CHECK_HOST_PORT, CHECK_PROBE_FAILED, SAME_NODE },
	{ CHECK_HOST_PCIE, CHECK_SLOW_HOST, SAME_NODE },
};

static void absorb(struct finding *cause, GPtrArray *findings, guint index)
{
	struct finding *symptom = g_steal_pointer(&findings->pdata[index]);

	g_ptr_array_add(cause->related, symptom);
	g_ptr_array_extend_and_steal(cause->related, symptom->related);
	symptom->related = findings_new();
}

static void claim_cable(struct finding **by_port, const struct fabric *fabric, uint32_t port,
			struct finding *finding)
{
	if (!by_port[port])
		by_port[port] = finding;
	if (peer_of(fabric, port) != NONE && !by_port[peer_of(fabric, port)])
		by_port[peer_of(fabric, port)] = finding;
}

static void claim_scope(struct finding **by_port, const struct fabric *fabric, enum scope scope,
			struct finding *cause)
{
	for (guint i = 0; i < cause->ends->len; i++) {
		uint32_t end = finding_end(cause, i);

		claim_cable(by_port, fabric, end, cause);
		for (unsigned number = 0;
		     scope == SAME_NODE && number <= node_of(fabric, end)->port_count; number++)
			claim_cable(by_port, fabric, node_of(fabric, end)->first_port + number,
				    cause);
	}
}

/* A subnet manager is not missing because something else is unreachable, unless it is there. */
static bool can_explain(const struct finding *cause, const struct finding *symptom)
{
	if (symptom->check == &checks[CHECK_SM_NONE] && symptom->severity == SEVERITY_ERROR)
		return false;
	return cause && !symptom->waived && cause->severity >= symptom->severity;
}

static void apply(const struct consequence *rule, GPtrArray *findings, const struct fabric *fabric)
{
	g_autofree struct finding **by_port = NULL;
	struct finding *anywhere = NULL;

	for (guint i = 0; i < findings->len; i++) {
		struct finding *cause = findings->pdata[i];

		if (cause->check != &checks[rule->cause])
			continue;
		if (rule->scope != ANYWHERE) {
			if (!by_port)
				by_port = g_new0(struct finding *, fabric->ports->len);
			claim_scope(by_port, fabric, rule->scope, cause);
		} else if (!anywhere && cause->cuts_routes) {
			anywhere = cause;
		}
	}
	for (guint i = 0; i < findings->len; i++) {
		struct finding *symptom = findings->pdata[i], *cause = anywhere;

		if (symptom->check != &checks[rule->symptom])
			continue;
		if (by_port && symptom->ends->len)
			cause = by_port[finding_end(symptom, 0)];
		if (can_explain(cause, symptom))
			absorb(cause, findings, i);
	}
	close_gaps(findings);
}

/* The history knows better than one scan's counts whether drops were reboots. */
static void drop_refuted_excuses(GPtrArray *findings, const struct fabric *fabric)
{
	g_autofree struct finding **flapping = g_new0(struct finding *, fabric->ports->len + 1);

	for (guint i = 0; i < findings->len; i++)
		if (((struct finding *)findings->pdata[i])->check == &checks[CHECK_LINK_FLAPPING])
			claim_scope(flapping, fabric, SAME_CABLE, findings->pdata[i]);
	for (guint i = findings->len; i--;) {
		const struct finding *finding = findings->pdata[i];

		if (finding->check == &checks[CHECK_COUNTER_REBOOT] &&
		    flapping[finding_end(finding, 0)])
			g_ptr_array_remove_index(findings, i);
	}
}

void absorb_consequences(GPtrArray *findings, const struct fabric *fabric)
{
	drop_refuted_excuses(findings, fabric);
	for (size_t i = 0; i < G_N_ELEMENTS(consequences); i++)
		apply(&consequences[i], findings, fabric);
}

void merge_by_cable(GPtrArray *findings, const struct fabric *fabric)
{
	g_autofree struct finding **by_port = g_new0(struct finding *, fabric->ports->len + 1);

	g_ptr_array_sort(findings, compare_findings);
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];

		if (!(finding->check->traits & CHECK_BLAMES_CABLE) || finding->ends->len > 2 ||
		    !finding->ends->len || finding->waived)
			continue;

		uint32_t port = finding_end(finding, 0);

		if (by_port[port])
			absorb(by_port[port], findings, i);
		else
			claim_cable(by_port, fabric, port, finding);
	}
	close_gaps(findings);
}
