/* Passes on the errors and warnings of an ibdiagnet run that no check has found in its data. */
#include "check/check.h"
#include "fabric/dump_values.h"
#include "fabric/planes.h"
#include "fabric/values.h"

#include <string.h>

#define EVIDENCE_EVENT "ibdiagnet_event"

struct dump_event {
	const char *section, *name, *summary;
	bool is_error;
	uint32_t port; /* NONE for the whole fabric, and port 0 for a whole node */
};

/*
 * The first row that fits an event applies. The event names are those of ibdiag_fabric_errs.h in
 * ibutils2 (BSD licence). Any other is looked for among the names of our checks, which is how
 * `ibvet ibdiagnet` names its own.
 */
static const struct meaning {
	const char *section, *name; /* patterns */
	const char *check; /* to report it under; NULL if it is no fault */
	const char *found_by; /* how the names begin of other checks that find this fault */
} meanings[] = {
	/* What a device does not support, and what ibdiagnet had no data for. */
	{ "WARNINGS_*", "*HIERARCHY*", NULL, NULL },
	{ "WARNINGS_*", "*NOT_SUPPORT*", NULL, NULL },
	{ "WARNINGS_*", "NOT_ALL_NODES_SUP_CAP", NULL, NULL },
	{ "WARNINGS_*", "PFRN_PARTIALLY_SUPPORTED", NULL, NULL },
	{ "WARNINGS_*", "MLNX_CNTRS_WRONG_PAGE_VERSION", NULL, NULL },
	{ "WARNINGS_*", "NODE_SMP_GMP_CAPABILITY_MASK_EXIST", NULL, NULL },
	{ "WARNINGS_*", "BER_NO_*", NULL, NULL },
	{ "WARNINGS_*", "BER_VALUE_ZERO", NULL, NULL },
	{ "WARNINGS_VS_CAPABILITY_*", "*", NULL, NULL },
	{ "WARNINGS_P*_DB*_RETRIEVING", "*", NULL, NULL },
	/* The dump has every description, and our check knows which ones may be alike. */
	{ "*", "NODE_DUPLICATED_NODE_DESC", NULL, NULL },

	{ "*", "DUPLICATED_*_GUID", "id.duplicate_guid", NULL },
	{ "*", "*PORT_DUPLICATED_LID", "id.duplicate_lid", NULL },
	{ "*", "PORT_LID_ZERO", "id.no_lid", NULL },
	{ "*", "BAD_LINK", "link.loss", "node.unreachable" },
	{ "*", "DISCOVERY_REACHED_MAX_HOP", "node.unreachable", NULL },
	{ "*COUNTERS*", "*_NO_RESPONSE", "counter.unreadable", NULL },
	{ "*SM_INFO*", "*_NO_RESPONSE", "sm.unresponsive", NULL },
	{ "*", "*_NO_RESPONSE", "node.unreadable", "node.unreachable" },
	{ "*", "*LINK_*LOGICAL_STATE*", "link.state", NULL },
	{ "*", "*LINK_*_SPEED", "link.speed", "link.mismatch" },
	{ "*", "*LINK_*_WIDTH", "link.width", "link.mismatch" },
	{ "*", "APORT_*", "dump.event", "plane." },
	{ "*", "SM_NOT_FOUND_MASTER", "sm.none", NULL },
	{ "*", "SM_FOUND_MANY_MASTERS", "sm.multiple", NULL },
	{ "*", "SM_NOT_CORRECT_MASTER", "sm.priority", NULL },
	{ "*", "NODE_WRONG_FW_VERSION", "node.firmware", NULL },
	/* Not every counter tells of its own cable, so these get no advice about one. */
	{ "*", "PM_*COUNTER_*", "dump.event", "counter." },
	{ "*", "*BER_*THRESHOLD*", "phy.ber", "counter.rising" },
	{ "*", "CABLE_TEMPERATURE_ERROR", "phy.temperature", NULL },
};

struct relay {
	const struct fabric *fabric;
	GPtrArray *findings;
	GHashTable *by_port, *by_node; /* the findings there, each as a GPtrArray */
	GHashTable *anywhere; /* the checks that have given an alarm */
};

static void list_under(GHashTable *table, uint32_t index, struct finding *finding)
{
	GPtrArray *list = g_hash_table_lookup(table, GUINT_TO_POINTER(index));

	if (!list)
		g_hash_table_insert(table, GUINT_TO_POINTER(index), list = g_ptr_array_new());
	if (!list->len || list->pdata[list->len - 1] != finding)
		g_ptr_array_add(list, finding);
}

static void note_port(struct relay *relay, uint32_t port, struct finding *finding)
{
	const struct fabric *fabric = relay->fabric;

	if (port == NONE)
		return;
	list_under(relay->by_port, lead_plane(fabric, port), finding);
	list_under(relay->by_node, lead_chip(fabric, port_at(fabric, port)->node), finding);
	if (peer_of(fabric, port) != NONE && !finding_find_text(finding, EVIDENCE_EVENT))
		list_under(relay->by_port, lead_plane(fabric, peer_of(fabric, port)), finding);
}

/* Of a P_Key that one end lacks, our check knows when it does no harm. */
static void note_finding(struct relay *relay, struct finding *finding)
{
	if (finding->severity == SEVERITY_INFO && finding->check != &checks[CHECK_PKEY_MISMATCH])
		return;
	if (!finding_find_text(finding, EVIDENCE_EVENT))
		g_hash_table_add(relay->anywhere, (void *)finding->check);
	for (guint i = 0; i < finding->ends->len; i++)
		note_port(relay, finding_end(finding, i), finding);
}

static struct meaning meaning_of(const struct dump_event *event)
{
	for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
		if (g_pattern_match_simple(meanings[i].section, event->section) &&
		    g_pattern_match_simple(meanings[i].name, event->name))
			return meanings[i];
	for (unsigned i = 0; i < catalog_size(); i++) {
		const struct check *check = catalog_at(i);
		g_autofree char *name = g_strdelimit(g_ascii_strup(check->name, -1), ".", '_');

		if (g_str_equal(name, event->name))
			return (struct meaning){ .check = check->name };
	}
	return (struct meaning){ .check = checks[CHECK_DUMP_EVENT].name };
}

/* The checks that need a history, a host or traffic cannot take a finding from a dump. */
static const struct check *check_for(const struct relay *relay, const struct dump_event *event,
				     const struct meaning *meaning)
{
	const unsigned unfit = CHECK_READS_INVENTORY | CHECK_READS_HOST | CHECK_IS_EVENT |
			       CHECK_NAMES_ENDPOINTS | CHECK_DESCRIBES_RUN;
	const struct check *check = catalog_find(meaning->check);

	if (!check || event->port == NONE || check->traits & unfit ||
	    check->topics & TOPIC_BIT(TOPIC_THROUGHPUT) ||
	    (check->traits & CHECK_BLAMES_CABLE && peer_of(relay->fabric, event->port) == NONE))
		return &checks[CHECK_DUMP_EVENT];
	return check;
}

static bool is_same_fault(const struct finding *finding, const struct dump_event *event,
			  const struct meaning *meaning)
{
	const char *name = finding->check->name,
		   *relayed = finding_find_text(finding, EVIDENCE_EVENT);

	if (relayed)
		return g_str_equal(relayed, event->name) &&
		       (finding->severity == SEVERITY_ERROR || !event->is_error ||
			finding->check == &checks[CHECK_DUMP_EVENT]);
	return g_str_equal(name, meaning->check) ||
	       (meaning->found_by && g_str_has_prefix(name, meaning->found_by));
}

static bool is_reported(const struct relay *relay, const struct dump_event *event,
			const struct meaning *meaning)
{
	const struct fabric *fabric = relay->fabric;

	if (event->port == NONE)
		return g_hash_table_contains(relay->anywhere, catalog_find(meaning->check));

	const struct port *port = port_at(fabric, event->port);
	const GPtrArray *there =
		port->number
			? g_hash_table_lookup(relay->by_port,
					      GUINT_TO_POINTER(lead_plane(fabric, event->port)))
			: g_hash_table_lookup(relay->by_node,
					      GUINT_TO_POINTER(lead_chip(fabric, port->node)));

	for (guint i = 0; there && i < there->len; i++)
		if (is_same_fault(there->pdata[i], event, meaning))
			return true;
	return false;
}

static bool is_about_known_counts(const struct relay *relay, const struct dump_event *event)
{
	return g_str_has_prefix(event->name, "PM_COUNTER_") && event->port != NONE &&
	       counters_of(relay->fabric, event->port)->reading == READING_OK;
}

/* A reply with a status is a refusal, and a warning about counters is ours to judge. */
static bool is_harmless(const struct relay *relay, const struct dump_event *event)
{
	if (event->is_error)
		return false;
	if (g_str_has_suffix(event->name, "_NO_RESPONSE"))
		return strstr(event->summary, "status = ");
	return is_about_known_counts(relay, event);
}

/* Our rules have passed these counts, which only ibdiagnet's thresholds make an error. */
static enum severity severity_of(const struct relay *relay, const struct dump_event *event)
{
	return event->is_error && !is_about_known_counts(relay, event) ? SEVERITY_ERROR
								       : SEVERITY_WARNING;
}

static void add_ends(struct finding *finding, const struct fabric *fabric, uint32_t port)
{
	if (!port_at(fabric, port)->number)
		finding_add_end(finding, node_main_port(fabric, port_at(fabric, port)->node));
	else if (finding->check->traits & CHECK_BLAMES_CABLE)
		finding_add_link(finding, fabric, port);
	else
		finding_add_end(finding, port);
}

static void pass_on(struct relay *relay, const struct dump_event *event)
{
	struct meaning meaning = meaning_of(event);

	if (!meaning.check || is_harmless(relay, event) || is_reported(relay, event, &meaning))
		return;

	const struct check *check = check_for(relay, event, &meaning);
	g_autofree char *message = g_strdup_printf("ibdiagnet reports %s%s%s", event->name,
						   *event->summary ? ": " : "", event->summary);
	struct finding *finding =
		finding_add_for(relay->findings, check, severity_of(relay, event), message);

	finding_set_plural(finding, "have ibdiagnet's %s", event->name);
	finding_add_text(finding, EVIDENCE_EVENT, event->name);
	finding_add_text(finding, "ibdiagnet_section", event->section);
	finding->cuts_routes =
		check == &checks[CHECK_ROUTE_DEAD_END] || check == &checks[CHECK_ROUTE_LOOP] ||
		check == &checks[CHECK_LINK_LOSS] || check == &checks[CHECK_DUPLICATE_GUID];
	if (event->port == NONE)
		finding_add_text(finding, "detail", event->summary);
	else
		add_ends(finding, relay->fabric, event->port);
	note_finding(relay, finding);
}

static void pass_on_value(struct relay *relay, uint32_t port, const struct value *value)
{
	bool has_place = g_str_has_prefix(value->name, VALUE_EVENT);

	if (value->type != CELL_TEXT ||
	    (!has_place && !g_str_has_prefix(value->name, VALUE_FABRIC_EVENT)))
		return;

	g_auto(GStrv) parts = g_strsplit(value->text, ",", 3);

	if (g_strv_length(parts) == 3)
		pass_on(relay, &(struct dump_event){ parts[0], parts[1], parts[2],
						     g_str_has_prefix(parts[0], "ERRORS_"),
						     has_place ? port : NONE });
}

void check_dump_events(const struct run *run, GPtrArray *findings)
{
	if (run->kind != RUN_IMPORT || !run->fabric->values->len)
		return;

	g_autoptr(GHashTable) by_port =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_node =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) anywhere = g_hash_table_new(NULL, NULL);
	struct relay relay = { run->fabric, findings, by_port, by_node, anywhere };

	for_each_finding(findings, finding)
		note_finding(&relay, finding);
	for_each_port(run->fabric, port)
		for_each_value(run->fabric, port, value)
			pass_on_value(&relay, port, value);
}
