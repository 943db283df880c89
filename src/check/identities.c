/* GUIDs, LIDs and descriptions that are missing or not unique. */
#include "check/check.h"

#include "fabric/hosts.h"
#include "fabric/lookup.h"
#include "fabric/names.h"

#include <stdlib.h>
#include <string.h>

/* A port that lays claim to a number or a text. */
struct claim {
	uint64_t number;
	const char *text;
	uint32_t port;
};

typedef void report_rivals(const struct fabric *fabric, const struct claim *rivals, unsigned count,
			   GPtrArray *findings);

static int compare_subjects(const struct claim *a, const struct claim *b)
{
	return a->text ? strcmp(a->text, b->text) : COMPARE(a->number, b->number);
}

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	int order = compare_subjects(a, b);

	return order ? order : COMPARE(a->port, b->port);
}

/* Reports each set of claims to one thing, and empties the list. */
static void find_rivals(const struct fabric *fabric, GArray *list, report_rivals *report,
			GPtrArray *findings)
{
	g_array_sort(list, compare_claims);

	const struct claim *claims = (const struct claim *)list->data;

	for (guint first = 0, next; first < list->len; first = next) {
		for (next = first + 1;
		     next < list->len && !compare_subjects(&claims[first], &claims[next]);)
			next++;
		if (next - first > 1)
			report(fabric, &claims[first], next - first, findings);
	}
	g_array_set_size(list, 0);
}

static void add_ends(struct finding *finding, const struct claim *rivals, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		finding_add_end(finding, rivals[i].port);
	finding->weight = count;
}

static void report_guid(const struct claim *rivals, unsigned count, const char *owners,
			GPtrArray *findings)
{
	struct label guid = guid_label(rivals->number);
	struct finding *finding = finding_add(findings, CHECK_DUPLICATE_GUID, SEVERITY_ERROR,
					      "%u %s have the GUID %s", count, owners, guid.text);

	finding_add_text(finding, "guid", guid.text);
	add_ends(finding, rivals, count);
	finding->cuts_routes = true;
}

static void report_node_guid(const struct fabric *fabric, const struct claim *rivals,
			     unsigned count, GPtrArray *findings)
{
	report_guid(rivals, count, "nodes", findings);
}

static void report_port_guid(const struct fabric *fabric, const struct claim *rivals,
			     unsigned count, GPtrArray *findings)
{
	/* Whole clones are reported by their node GUID. */
	for (unsigned i = 1; i < count; i++)
		if (node_of(fabric, rivals[i].port)->guid != node_of(fabric, rivals->port)->guid) {
			report_guid(rivals, count, "ports", findings);
			return;
		}
}

static void report_lid(const struct fabric *fabric, const struct claim *rivals, unsigned count,
		       GPtrArray *findings)
{
	unsigned lid = 0;

	for (unsigned i = 0; i < count; i++)
		lid = MAX(lid, lid_of(fabric, rivals[i].port));

	struct finding *finding = finding_add(
		findings, CHECK_DUPLICATE_LID, SEVERITY_ERROR,
		"%u ports answer to LID %u, so their counters cannot be read", count, lid);

	finding_set_plural(finding, "are each in use by several ports");
	finding_add_number(finding, "lid", lid);
	add_ends(finding, rivals, count);
}

static void report_name(const struct fabric *fabric, const struct claim *rivals, unsigned count,
			GPtrArray *findings)
{
	uint64_t system = node_of(fabric, rivals->port)->system_guid;
	bool one_chassis = system && on_switch(fabric, rivals->port);

	for (unsigned i = 1; i < count; i++)
		one_chassis &= node_of(fabric, rivals[i].port)->system_guid == system;
	if (one_chassis)
		return;

	struct finding *finding = finding_add(findings, CHECK_DUPLICATE_NAME, SEVERITY_WARNING,
					      "%u nodes are called '%s'", count, rivals->text);

	finding_set_plural(finding, "are each in use by several nodes");
	finding_add_text(finding, "description", rivals->text);
	add_ends(finding, rivals, count);
}

static void claim(GArray *claims, uint64_t number, const char *text, uint32_t port)
{
	g_array_append_vals(claims, &(struct claim){ number, text, port }, 1);
}

static void check_nodes(const struct fabric *fabric, GArray *claims, GPtrArray *findings)
{
	for_each_node(fabric, node) {
		if (node_at(fabric, node)->guid) {
			claim(claims, node_at(fabric, node)->guid, NULL,
			      node_main_port(fabric, node));
			continue;
		}

		struct finding *finding =
			finding_add(findings, CHECK_NO_GUID, SEVERITY_INFO, "has no GUID assigned");

		finding_set_plural(finding, "have no GUID assigned");
		finding_add_end(finding, node_main_port(fabric, node));
	}
	find_rivals(fabric, claims, report_node_guid, findings);

	/* A name map that tells two nodes apart has mended the fault. */
	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		if (node->name_is_shared && node->type != NODE_AGGREGATION &&
		    !is_factory_description(node->description))
			claim(claims, 0, node->description, node_main_port(fabric, index));
	}
	find_rivals(fabric, claims, report_name, findings);
}

static void check_lid(const struct fabric *fabric, uint32_t port, GPtrArray *findings)
{
	/*
	 * Without a state, a LID of 0 is only unknown: the query was lost, or the dump has neither.
	 */
	bool has_state = port_at(fabric, port)->state;

	if (is_unicast_lid(lid_of(fabric, port)) || (!has_state && !lid_of(fabric, port)))
		return;

	/* A dump does not say whether the link had only just come up. */
	struct finding *finding =
		finding_add(findings, CHECK_NO_LID, has_state ? SEVERITY_ERROR : SEVERITY_INFO,
			    "has no LID, so it takes no traffic and its counters cannot be read");

	finding_set_plural(finding, "have no LID, so their counters cannot be read");
	finding_add_number(finding, "lid", lid_of(fabric, port));
	finding_add_end(finding, port);
}

static void check_host_names(const struct fabric *fabric, GPtrArray *findings)
{
	for_each_node(fabric, node) {
		g_autofree char *host = plain_host_name(node_at(fabric, node));

		if (host || node_at(fabric, node)->type != NODE_ADAPTER)
			continue;

		struct finding *finding = finding_add(findings, CHECK_NO_HOST_NAME, SEVERITY_INFO,
						      "has no host name");

		finding_set_plural(finding, "have no host name");
		finding_add_end(finding, node_main_port(fabric, node));
	}
}

void check_identities(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;
	g_autoptr(GArray) claims = g_array_new(false, false, sizeof(struct claim));
	g_autofree uint32_t *shared_lids = fabric_shared_lids(fabric);

	check_nodes(fabric, claims, findings);
	check_host_names(fabric, findings);
	for_each_port(fabric, port) {
		if (!is_attached_end_port(fabric, port))
			continue;
		check_lid(fabric, port, findings);
		if (port_at(fabric, port)->guid)
			claim(claims, port_at(fabric, port)->guid, NULL, port);
	}
	find_rivals(fabric, claims, report_port_guid, findings);
	for_each_port(fabric, port)
		if (shared_lids[port] != NONE)
			claim(claims, shared_lids[port], NULL, port);
	find_rivals(fabric, claims, report_lid, findings);
}
