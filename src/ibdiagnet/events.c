/* Gives each finding its step, its event name, and the words that ibdiagnet's parsers look for. */
#include "ibdiagnet/events.h"

#include "ibdiagnet/phy.h"

#include <string.h>

/* Words the event, and may move it to another step or rename it. */
typedef void rewording(struct dump *dump, const struct finding *finding, struct event *event,
		       enum stage_step *step);

static const char *evidence_text(const struct finding *finding, const char *key)
{
	for (guint i = 0; i < finding->evidence->len; i++)
		if (!strcmp(finding_evidence(finding, i)->key, key) &&
		    finding_evidence(finding, i)->text)
			return finding_evidence(finding, i)->text;
	return "";
}

#define REWORDING(name)                                                                         \
	static void name(struct dump *dump, const struct finding *finding, struct event *event, \
			 enum stage_step *step)

REWORDING(no_master)
{
	event->text = dump_printf(dump, "Not found master subnet manager in fabric (%s)",
				  finding->message);
}

REWORDING(duplicate_guid)
{
	const char *guid = evidence_text(finding, "guid");
	const struct fabric *fabric = dump->fabric;
	bool of_nodes = true;
	uint32_t place = event->port;

	for (guint i = 0; i < finding->ends->len; i++)
		of_nodes &= !strcmp(
			guid, guid_label(node_of(fabric, finding_end(finding, i))->guid).text);
	/* Clones may have one name too, so only a neighbour tells where each is. */
	for_each_port_of(fabric, port_at(fabric, event->port)->node, port)
		if (peer_of(fabric, place) == NONE)
			place = port;
	event->name = of_nodes ? "DUPLICATED_NODE_GUID" : "DUPLICATED_PORT_GUID";
	event->text = dump_printf(dump, "%s GUID = %s is duplicated at the node behind %s",
				  of_nodes ? "Node" : "Port", guid,
				  dump_port_name(dump, peer_of(fabric, place) == NONE
							       ? place
							       : peer_of(fabric, place))
					  .text);
}

REWORDING(duplicate_name)
{
	event->text = dump_printf(
		dump, "Node with GUID=%s is configured with duplicated node description - %s",
		guid_label(node_of(dump->fabric, event->port)->guid).text,
		evidence_text(finding, "description"));
}

REWORDING(unreachable)
{
	if (!*evidence_text(finding, "state"))
		event->name = "DISCOVERY_REACHED_MAX_HOP";
}

REWORDING(unanswered)
{
	if (!strcmp(evidence_text(finding, "detail"), "P_KeyTable"))
		*step = STEP_PARTITIONS_READ;
	else if (!strcmp(evidence_text(finding, "detail"), "GUIDInfo"))
		*step = STEP_ALIAS_GUIDS_READ;
	else if (!strcmp(evidence_text(finding, "detail"), "forwarding tables"))
		*step = STEP_PATHS;
	event->text = dump_printf(dump, "No response for MAD %s", evidence_text(finding, "detail"));
}

REWORDING(not_active)
{
	event->text = dump_printf(dump, "Link logical state is %s",
				  dump_state_name(link_state(dump->fabric, event->port)));
}

REWORDING(mismatch)
{
	const struct port *near = port_at(dump->fabric, event->port);

	if (strcmp(evidence_text(finding, "setting"), "rate") != 0)
		return;
	*step = near->rate.lanes != port_at(dump->fabric, near->peer)->rate.lanes ? STEP_WIDTH
										  : STEP_SPEED;
	event->name = *step == STEP_WIDTH ? "LINK_DIFFERENT_WIDTH" : "LINK_DIFFERENT_SPEED";
}

/* "2.5 or 5 or 10" */
static const char *enabled_speeds(struct dump *dump, uint32_t port)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
		if (port_at(dump->fabric, port)->enabled.speeds & 1U << speed)
			g_string_append_printf(text, "%s%s", text->len ? " or " : "",
					       speed_lane_name(speed));
	return dump_printf(dump, "%s", text->str);
}

static const char *reason_for_rate(struct dump *dump, const struct finding *finding)
{
	return !strcmp(evidence_text(finding, "source"), "spec")
		       ? ""
		       : dump_printf(dump, " (%s)", finding->message);
}

REWORDING(slow)
{
	const char *reason = reason_for_rate(dump, finding);

	if (!strcmp(evidence_text(finding, "source"), "both ends"))
		reason = dump_printf(
			dump,
			" (enable_speed1=\"%s\", enable_speed2=\"%s\" therefore final speed should "
			"be %s)",
			enabled_speeds(dump, event->port),
			enabled_speeds(dump, peer_of(dump->fabric, event->port)),
			speed_lane_name(speed_from_name(evidence_text(finding, "expected"))));
	event->text = dump_printf(dump, "Unexpected actual link speed %s%s",
				  dump_speed_name(link_rate(dump->fabric, event->port)), reason);
}

REWORDING(narrow)
{
	event->text = dump_printf(dump, "Unexpected actual link width %s%s",
				  evidence_text(finding, "actual"), reason_for_rate(dump, finding));
}

REWORDING(old_firmware)
{
	const struct node *node = node_of(dump->fabric, event->port);

	event->text = dump_printf(dump,
				  "Node with Devid:%u(0x%x),PSID:%s has FW version %s while the "
				  "latest FW version for the same Devid/PSID on this fabric is %s",
				  node->device_id, node->device_id, node->psid ? node->psid : "N/A",
				  node->firmware, evidence_text(finding, "expected"));
}

REWORDING(work_order)
{
	event->text = dump_printf(dump, "%s: %s", finding->message, finding->action);
}

enum treatment {
	ONCE,
	FOR_EACH_END,
	LEFT_OUT, /* events_add_counts() covers it, or it belongs to no stage */
};

/* A check that is not listed is reported in Discovery, under its own name. */
static const struct translation {
	enum stage_step step;
	enum event_scope scope;
	const char *name;
	rewording *reword;
	enum treatment treatment;
} translations[CHECK_COUNT + 1] = {
#define ROW(check, step_, scope_, ...) \
	[CHECK_##check] = { .step = STEP_##step_, .scope = ABOUT_##scope_, __VA_ARGS__ }
	ROW(UNREACHABLE, DISCOVER, PORT, "BAD_LINK", unreachable),
	ROW(BAD_REPLY, DISCOVER, PORT, "BAD_LINK"),
	ROW(LINK_LOSS, DISCOVER, PORT, "BAD_LINK"),
	ROW(NODE_DROPS_QUERIES, DISCOVER, PORT, NULL),
	ROW(NODE_UNREADABLE, DISCOVER, PORT, "PORT_NO_RESPONSE", unanswered),
	ROW(SCAN_CHANGED, DISCOVER, PORT, NULL),
	ROW(NO_GUID, DUPLICATE_GUIDS, NODE, NULL),
	ROW(DUPLICATE_GUID, DUPLICATE_GUIDS, CLUSTER, NULL, duplicate_guid, FOR_EACH_END),
	ROW(DUPLICATE_NAME, DUPLICATE_NAMES, CLUSTER, "NODE_DUPLICATED_NODE_DESC", duplicate_name,
	    FOR_EACH_END),
	ROW(NO_LID, LIDS, PORT, "PORT_LID_ZERO"),
	ROW(DUPLICATE_LID, LIDS, PORT, "PORT_DUPLICATED_LID", NULL, FOR_EACH_END),
	ROW(LINK_STATE, LINKS, PORT, "LINK_LOGICAL_STATE_NOT_ACTIVE", not_active),
	ROW(LINK_MISMATCH, LINKS, PORT, NULL, mismatch),
	ROW(LINK_LOOPBACK, LINKS, PORT, NULL),
	ROW(SM_UNRESPONSIVE, MANAGERS_READ, PORT, "PORT_NO_RESPONSE"),
	ROW(SM_NONE, MANAGERS, CLUSTER, "SM_NOT_FOUND_MASTER", no_master),
	ROW(SM_MULTIPLE, MANAGERS, CLUSTER, "SM_FOUND_MANY_MASTERS", NULL, FOR_EACH_END),
	ROW(SM_PRIORITY, MANAGERS, CLUSTER, "SM_NOT_CORRECT_MASTER"),
	ROW(COUNTER_UNREADABLE, COUNTERS_READ, PORT, "PORT_NO_RESPONSE"),
	ROW(COUNTER_UNSUPPORTED, COUNTERS_READ, PORT, NULL),
	ROW(COUNTER_IMPLAUSIBLE, COUNTERS_READ, PORT, NULL),
	ROW(FIRMWARE, FIRMWARE, NODE, "NODE_WRONG_FW_VERSION", old_firmware),
	ROW(LINK_SPEED, SPEED, PORT, "LINK_UNEXPECTED_SPEED", slow),
	ROW(LINK_UNKNOWN_RATE, SPEED, PORT, NULL),
	ROW(LINK_WIDTH, WIDTH, PORT, "LINK_UNEXPECTED_WIDTH", narrow),
	ROW(NO_FULL_MEMBER, PARTITIONS, CLUSTER, NULL),
	ROW(PKEY_MISMATCH, PARTITIONS, PORT, NULL),
	ROW(ROUTE_DEAD_END, PATHS, PORT, NULL),
	ROW(ROUTE_LOOP, PATHS, PORT, NULL),
	ROW(GROUP_WRONG_PORT, PATHS, PORT, NULL),
	ROW(GROUP_DEAD_PORT, PATHS, PORT, NULL),
	ROW(UNGROUPED_UPLINK, PATHS, PORT, NULL),
	ROW(ADAPTIVE_SETTINGS, PATHS, NODE, NULL),
	ROW(GROUPS_UNCHECKED, PATHS, NODE, NULL),
	ROW(ROUTE_IMBALANCE, PATHS, PORT, NULL),
	ROW(MULTICAST_LOOP, MULTICAST, PORT, NULL),
	ROW(MULTICAST_CUT, MULTICAST, PORT, NULL),
	ROW(CREDIT_LOOP, CREDIT_LOOPS, CLUSTER, NULL),
	ROW(PLAN_SWAPPED, TOPOLOGY, PORT, NULL, work_order),
	ROW(PLAN_MISWIRED, TOPOLOGY, PORT, NULL, work_order),
	ROW(PLAN_MISSING, TOPOLOGY, PORT, NULL, work_order),
	ROW(PLAN_UNREAD, TOPOLOGY, CLUSTER, NULL),
	ROW(PLAN_ASSUMED, TOPOLOGY, CLUSTER, NULL),
	ROW(PLAN_RENAMED, TOPOLOGY, PORT, NULL),
	ROW(PLAN_UNPLANNED, TOPOLOGY, PORT, NULL),
	ROW(RAIL, RAILS, PORT, NULL),
#undef ROW
	[CHECK_UPLINKS] = { .treatment = LEFT_OUT },
	[CHECK_COUNTER_RISING] = { .treatment = LEFT_OUT },
	[CHECK_COUNTER_THRESHOLD] = { .treatment = LEFT_OUT },
	[CHECK_COUNTER_SATURATED] = { .treatment = LEFT_OUT },
	[CHECK_COUNTER_RESET] = { .treatment = LEFT_OUT },
	[CHECK_COUNTER_REBOOT] = { .treatment = LEFT_OUT },
};

/* "link.loopback" becomes LINK_LOOPBACK. */
static const char *own_name(struct dump *dump, const struct check *check)
{
	g_autofree char *name = g_strdelimit(g_ascii_strup(check->name, -1), ".", '_');

	return g_string_chunk_insert_const(dump->strings, name);
}

static const char *subject_of(struct dump *dump, enum event_scope scope, struct place place)
{
	if (!place.near)
		return NULL;
	if (scope != ABOUT_PORT)
		return dump_printf(dump, "%s", dump_node_name(dump, place.near->port).text);
	if (!place.far)
		return dump_printf(dump, "%s", dump_port_name(dump, place.near->port).text);
	return dump_printf(dump, "Link: %s<-->%s", dump_port_name(dump, place.near->port).text,
			   dump_port_name(dump, place.far->port).text);
}

static void add_event(struct dump *dump, const struct finding *finding, struct place place)
{
	const struct translation *translation = &translations[check_id_of(finding->check)];
	enum stage_step step = translation->step;
	/* A host as a whole is no port of the snapshot. */
	const char *host = place.near && place.near->port == NONE ? place.near->name : NULL;

	if (host)
		place = (struct place){ 0 };

	struct event event = {
		.severity = finding->severity,
		.scope = place.near ? translation->scope : ABOUT_CLUSTER,
		.port = place.near ? place.near->port : NONE,
		.name = translation->name ? translation->name : own_name(dump, finding->check),
		.text = dump_printf(dump, "%s%s%s", host ?: "", host ? " " : "", finding->message),
	};

	place_phy_event(finding, &event, &step);
	event.subject = subject_of(dump, event.scope, place);
	if (translation->reword)
		translation->reword(dump, finding, &event, &step);
	dump_add_event(dump, step, event);
}

/* What keeps discovery, the subnet manager or routing from working concerns every port. */
static bool concerns_scope(const struct dump *dump, const struct finding *finding,
			   enum stage_step step)
{
	for (guint i = 0; i < finding->ends->len; i++)
		if (finding_end(finding, i) == NONE ? !dump->has_scope
						    : dump->in_scope[finding_end(finding, i)])
			return true;
	if (check_id_of(finding->check) == CHECK_COUNT)
		return !finding->ends->len;
	return !finding->ends->len || step == STEP_DISCOVER ||
	       step_infos[step].stage == STAGE_MANAGERS || step_infos[step].stage == STAGE_ROUTING;
}

void events_add_findings(struct dump *dump, const GPtrArray *findings)
{
	findings_describe_ends(findings, dump->fabric);
	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		const struct translation *translation = &translations[check_id_of(finding->check)];
		struct place first = { 0 };
		guint cursor = 0;

		if (translation->treatment == LEFT_OUT ||
		    !concerns_scope(dump, finding, translation->step))
			continue;
		if (translation->treatment == ONCE) {
			finding_next_place(finding, &cursor, &first);
			add_event(dump, finding, first);
			continue;
		}
		for (guint end = 0; end < finding->ends->len; end++)
			add_event(dump, finding,
				  (struct place){ finding_end_at(finding, end), NULL });
	}
}
