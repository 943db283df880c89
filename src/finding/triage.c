#include "finding/triage_steps.h"

#include <string.h>

int compare_findings(const void *left, const void *right)
{
	const struct finding *a = *(struct finding *const *)left;
	const struct finding *b = *(struct finding *const *)right;
	int order =
		COMPARE(finding_alarm(b), finding_alarm(a)) ?: COMPARE(b->severity, a->severity);

	if (!order)
		order = COMPARE(a->waived, b->waived);
	if (!order)
		order = compare_checks(a->check, b->check);
	if (!order)
		order = COMPARE(b->weight, a->weight);
	if (!order && a->ends->len && b->ends->len)
		order = COMPARE(finding_end_at(a, 0)->node, finding_end_at(b, 0)->node)
				?: COMPARE(finding_end_at(a, 0)->number,
					   finding_end_at(b, 0)->number);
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

uint32_t finding_identify(const struct finding *finding)
{
	enum check_id check = check_id_of(finding->check);
	g_autofree char *subject = finding_subject(finding);
	/* What is absent has no ends, or not always the same ones, but it has a name. */
	const char *name =
		check == CHECK_PLAN_MISSING ? finding_find_text(finding, "expected") : NULL;
	uint32_t places = 0;

	if (!name && !finding->ends->len && *subject)
		name = subject;
	for (guint i = 0; !name && !finding->folded && i < finding->ends->len; i++) {
		const struct end *end = finding_end_at(finding, i);
		/* A host that never answered has only its name. */
		g_autofree char *place = g_strdup_printf(
			"%s:%u", end->guid ? guid_label(end->guid).text : end->description,
			end->number);

		places += digest(place);
	}

	/* Members come and go, so a folded finding goes by its check alone. */
	g_autofree char *all = finding->folded ? g_strconcat(finding->check->name, "*", NULL)
					       : g_strdup_printf("%s%08x", finding->check->name,
								 name ? digest(name) : places);

	return digest(all);
}

/* `salt` keeps folded symptoms of one check apart. A finding that has an id keeps it. */
static void rank(GPtrArray *findings, uint32_t salt, GHashTable *ids)
{
	g_ptr_array_sort(findings, compare_findings);
	for_each_finding(findings, finding) {
		if (!finding->id)
			finding->id = finding_identify(finding) ^ (finding->folded ? salt : 0);
		while (!g_hash_table_add(ids, GUINT_TO_POINTER(finding->id)))
			finding->id++;
		rank(finding->related, finding->id, ids);
	}
}

void triage_rank(GPtrArray *findings)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);

	rank(findings, 0, ids);
}

static void quote_serial(struct finding *finding)
{
	struct place place;
	guint cursor = 0;

	if (!finding_next_place(finding, &cursor, &place) || cursor < finding->ends->len ||
	    !finding_is_about_cable(finding, place) || finding_find_evidence(finding, "serial"))
		return;

	g_autofree char *serial = place_serial(place);

	if (serial)
		finding_add_text(finding, "serial", serial);
}

/* So that the command in a next step can be pasted. */
static void name_port_in_action(struct finding *finding)
{
	if (finding->folded || !finding->ends->len || !strstr(finding->action, "NODE:PORT"))
		return;

	g_autoptr(GString) action = g_string_new(finding->action);

	g_string_replace(action, "NODE:PORT", finding_end_at(finding, 0)->argument, 0);
	finding_set_action(finding, "%s", action->str);
}

void triage_screen(GPtrArray *findings, const struct fabric *fabric, const struct rules *rules,
		   const GDate *today)
{
	findings_describe_ends(findings, fabric);
	waive(findings, rules, today);
	drop_refuted_excuses(findings, fabric);
}

void triage_group(GPtrArray *findings, const struct fabric *fabric)
{
	g_ptr_array_sort(findings, compare_findings);
	absorb_consequences(findings, fabric);
	fold_planes(findings);
	fold_by_part(findings);
	/* Before the merge, so that a damaged cable does not vanish among 500 below spec. */
	fold(findings, false);
	merge_by_cable(findings, fabric);
	for_each_finding(findings, finding) {
		quote_serial(finding);
		name_port_in_action(finding);
	}
	triage_fold_symptoms(findings);
}

void triage_fold_symptoms(GPtrArray *findings)
{
	for_each_finding(findings, finding)
		fold(finding->related, true);
	triage_rank(findings);
}
