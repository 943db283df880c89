#include "finding/triage_steps.h"

#include "fabric/names.h"
#include "fabric/summary.h"
#include "fabric/values.h"

#include <string.h>

int compare_findings(const void *left, const void *right)
{
	const struct finding *a = *(struct finding *const *)left;
	const struct finding *b = *(struct finding *const *)right;
	int order = COMPARE(b->severity, a->severity);

	if (!order)
		order = COMPARE(a->waived, b->waived);
	if (!order)
		order = compare_checks(a->check, b->check);
	if (!order)
		order = COMPARE(b->weight, a->weight);
	if (!order && a->ends->len && b->ends->len)
		order = COMPARE(finding_end(a, 0), finding_end(b, 0));
	return order;
}

void close_gaps(GPtrArray *findings)
{
	guint kept = 0;

	for (guint i = 0; i < findings->len; i++) {
		void *finding = g_steal_pointer(&findings->pdata[i]);

		if (finding)
			findings->pdata[kept++] = finding;
	}
	g_ptr_array_set_size(findings, (gint)kept);
}

static uint32_t digest(const char *text)
{
	g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

	hex[8] = '\0';
	return g_ascii_strtoull(hex, NULL, 16);
}

/* The id depends on the check and the place, never on a count or on the order of the ends. */
static uint32_t identify(const struct finding *finding, const struct fabric *fabric)
{
	g_autoptr(GString) group = g_string_new(finding->check->name);
	uint32_t places = 0;

	if (finding->folded) {
		/*
		 * Members come and go, so a group goes by what they have in common, less figures.
		 */
		g_string_append(group, finding->plural);
		g_string_truncate(group, strcspn(group->str, ";"));
		return digest(group->str);
	}
	for (guint i = 0; i < finding->ends->len; i++) {
		uint32_t port = finding_end(finding, i);
		const struct node *node = node_of(fabric, port);
		/* A host that never answered has only its name. */
		g_autofree char *place = g_strdup_printf(
			"%s:%u", node->guid ? guid_label(node->guid).text : node->description,
			port_at(fabric, port)->number);

		places += digest(place);
	}
	/* What is absent has no ends, or not always the same ones, but it has a name. */
	const struct evidence *absent = finding->check == &checks[CHECK_PLAN_MISSING]
						? finding_find_evidence(finding, "expected")
					: finding->check == &checks[CHECK_HOST_ABSENT]
						? finding_find_evidence(finding, "first")
						: NULL;

	if (absent)
		places = digest(absent->text);
	/* An SQL rule's row may have no place, and then goes by its words, less the figures. */
	for (const char *at = finding->message;
	     !finding->ends->len && check_id_of(finding->check) == CHECK_COUNT && *at; at++)
		if (!g_ascii_isdigit(*at))
			g_string_append_c(group, *at);
	g_string_append_printf(group, "%08x", places);
	return digest(group->str);
}

static void rank(GPtrArray *findings, const struct fabric *fabric, GHashTable *ids)
{
	g_ptr_array_sort(findings, compare_findings);
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];

		finding->id = identify(finding, fabric);
		while (!g_hash_table_add(ids, GUINT_TO_POINTER(finding->id)))
			finding->id++;
		rank(finding->related, fabric, ids);
	}
}

void triage_rank(GPtrArray *findings, const struct fabric *fabric)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);

	rank(findings, fabric, ids);
}

static void keep_incomplete_from_passing(GPtrArray *findings, const struct fabric *fabric)
{
	struct summary summary = fabric_summary(fabric);
	bool has_traffic = fabric->topics & 1U << TOPIC_THROUGHPUT;

	if (fabric->shortfall)
		finding_set_action(finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
					       "%s", fabric->shortfall),
				   "use a whole copy of the file");
	else if (fabric->cut_short)
		finding_set_action(
			finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
				    "the %s was stopped after %s, before it had %s everything",
				    has_traffic ? "run" : "scan",
				    duration_label(fabric->duration_us / 1e6).text,
				    has_traffic ? "tested" : "read"),
			"%s again, and allow more time", has_traffic ? "run it" : "scan");
	else if (!summary.complete && findings_verdict(findings) == SEVERITY_INFO)
		finding_set_action(finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
					       "some questions went unanswered"),
				   "see 'ibvet scan --all' for which");
}

static void quote_serials(const GPtrArray *findings, const struct fabric *fabric)
{
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];
		struct place place;
		guint cursor = 0;

		if (!finding_next_place(finding, fabric, &cursor, &place) ||
		    cursor < finding->ends->len || !finding_is_about_cable(finding, place) ||
		    finding_find_evidence(finding, "serial"))
			continue;

		g_autofree char *serial = cable_serial(fabric, place.port);

		if (serial)
			finding_add_text(finding, "serial", serial);
	}
}

/* So that the command in a next step can be pasted. */
static void name_ports_in_actions(const GPtrArray *findings, const struct fabric *fabric)
{
	for (guint i = 0; i < findings->len; i++) {
		struct finding *finding = findings->pdata[i];

		if (finding->folded || !finding->ends->len || !strstr(finding->action, "NODE:PORT"))
			continue;

		g_autoptr(GString) action = g_string_new(finding->action);

		g_string_replace(action, "NODE:PORT",
				 port_argument(fabric, finding_end(finding, 0)).text, 0);
		finding_set_action(finding, "%s", action->str);
	}
}

void triage(GPtrArray *findings, const struct fabric *fabric, const struct rules *rules,
	    const GDate *today)
{
	waive(findings, fabric, rules, today);
	g_ptr_array_sort(findings, compare_findings);
	absorb_consequences(findings, fabric);
	/*
	 * Before the merge, so that a damaged cable does not vanish among 500 that are below spec.
	 */
	fold(findings, false);
	merge_by_cable(findings, fabric);
	for (guint i = 0; i < findings->len; i++)
		fold(((struct finding *)findings->pdata[i])->related, true);
	quote_serials(findings, fabric);
	name_ports_in_actions(findings, fabric);
	keep_incomplete_from_passing(findings, fabric);
	triage_rank(findings, fabric);
}
