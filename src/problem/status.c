#include "problem/status.h"

#include "base/host_list.h"
#include "finding/triage.h"
#include "problem/acknowledgement.h"
#include "problem/carry.h"

struct status *status_new(GPtrArray *problems, int64_t now_us)
{
	struct status status = { .now_us = now_us,
				 .problems = problems,
				 .closed = problems_new(),
				 .findings = findings_new(),
				 .looks = g_array_new(false, false, sizeof(struct last_look)),
				 .service_notes =
					 g_array_new(false, false, sizeof(struct service_note)) };

	return g_memdup2(&status, sizeof(status));
}

void status_free(struct status *status)
{
	g_free(status->scope);
	g_ptr_array_unref(status->problems);
	g_ptr_array_unref(status->closed);
	g_ptr_array_unref(status->findings);
	g_array_unref(status->looks);
	g_array_unref(status->service_notes);
	g_free(status);
}

static bool may_hurt(const struct finding *finding, GHashTable *keys)
{
	g_autoptr(GPtrArray) hosts = finding_hosts(finding);

	for_each_item(char, hosts, host) {
		g_autofree char *key = host_key(host);

		if (g_hash_table_contains(keys, key))
			return true;
	}
	return !hosts->len || finding->check->traits & CHECK_CONCERNS_ALL_HOSTS;
}

void status_narrow(struct status *status, const GPtrArray *hosts)
{
	g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GPtrArray *lists[] = { status->problems, status->closed };

	for_each_item(char, hosts, host) {
		g_hash_table_add(keys, host_key(host));
		g_ptr_array_add(names, host);
	}
	status->scope = host_list_compress(names);
	for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
		for (guint i = lists[list]->len; i--;)
			if (!may_hurt(((struct problem *)lists[list]->pdata[i])->finding, keys))
				g_ptr_array_remove_index(lists[list], i);
}

const struct last_look *status_last_look(const struct status *status, bool of_probes)
{
	for (guint i = 0; i < status->looks->len; i++)
		if (g_array_index(status->looks, struct last_look, i).is_probe == of_probes)
			return &g_array_index(status->looks, struct last_look, i);
	return NULL;
}

static bool is_worth_listing(const struct finding *finding)
{
	/*
	 * How the last scan went bears on all that it says. How a probe went, or a typing error,
	 * does not.
	 */
	if (finding->check == &checks[CHECK_HOST_ABSENT] ||
	    (finding->check->traits & CHECK_DESCRIBES_RUN &&
	     finding->check->topics & TOPIC_BIT(TOPIC_THROUGHPUT) &&
	     !finding_suspects_cable(finding)))
		return false;
	return finding->severity > SEVERITY_INFO || finding->state != STATE_OPEN || finding->waived;
}

/* Cables that share a part are put together again by their evidence. */
static bool is_cause(const struct problem *problem)
{
	return !problem->was_symptom || finding_find_text(problem->finding, "shared_by");
}

/* Only a snapshot tells which fault explains which, so symptoms stay where their scan had them. */
static GHashTable *take_causes(struct status *status)
{
	GHashTable *symptoms =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) causes = g_ptr_array_new();

	for_each_problem(status->problems, problem)
		if (problem->is_carried && is_cause(problem))
			g_hash_table_insert(symptoms, GUINT_TO_POINTER(problem->report_id),
					    g_ptr_array_new());
	for_each_problem(status->problems, problem) {
		GPtrArray *list = is_cause(problem) || problem->is_worse
					  ? NULL
					  : g_hash_table_lookup(
						    symptoms, GUINT_TO_POINTER(problem->report_id));

		if (problem->is_carried)
			g_ptr_array_add(list ?: causes, problem);
	}
	problems_to_findings(causes, status->findings);
	return symptoms;
}

static void attach_symptoms(struct finding *finding, const struct problem_index *index,
			    GHashTable *symptoms)
{
	g_autoptr(GPtrArray) members = g_ptr_array_new();

	problem_index_find_all(index, finding, members);
	for_each_finding(finding->related, related)
		problem_index_find_all(index, related, members);
	for_each_problem(members, member) {
		g_autoptr(GPtrArray) list = NULL;

		if (g_hash_table_steal_extended(symptoms, GUINT_TO_POINTER(member->report_id), NULL,
						(void **)&list))
			problems_to_findings(list, finding->related);
	}
}

static void check_look(struct status *status, const struct last_look *look, double stale_s)
{
	enum {
		CLOCK_SLACK_S = 3600,
		GIVEN_UP_S =
			30 * 86400 /* for a subnet that is no longer scanned, while others are */
	};
	double age_s = (double)(status->now_us - look->time_us) / G_USEC_PER_SEC;

	if (age_s < -CLOCK_SLACK_S)
		finding_add(status->findings, CHECK_SCAN_STALE, SEVERITY_WARNING,
			    "the last scan from %s is dated %s, so a clock is wrong and its age "
			    "unknown",
			    look->source, time_label(look->time_us).text);
	else if (age_s > stale_s && (age_s < GIVEN_UP_S || look == status_last_look(status, false)))
		finding_add(status->findings, CHECK_SCAN_STALE, SEVERITY_WARNING,
			    "the last scan from %s was %s ago", look->source,
			    duration_label(age_s).text);
}

static void check_age(struct status *status, double stale_s)
{
	const struct last_look *last = status_last_look(status, false);
	const GArray *notes = status->service_notes;
	const struct service_note *note =
		notes->len ? &g_array_index(notes, struct service_note, notes->len - 1) : NULL;

	if (!(stale_s > 0))
		return;
	for (guint i = 0; i < status->looks->len; i++)
		if (!g_array_index(status->looks, struct last_look, i).is_probe)
			check_look(status, &g_array_index(status->looks, struct last_look, i),
				   stale_s);
	if (!last)
		finding_add(status->findings, CHECK_SCAN_STALE, SEVERITY_WARNING,
			    "no whole scan is stored");
	else if (note && note->time_us > last->time_us)
		finding_set_action(finding_add(status->findings, CHECK_SCAN_STALE, SEVERITY_WARNING,
					       "%s port %u was changed after the last scan",
					       note->name, note->number),
				   "run 'ibvet scan'");
}

/* A host that is down can take no job, whatever the reason. */
static void warn_job(const GPtrArray *findings)
{
	for_each_finding(findings, finding)
		if (finding->check == &checks[CHECK_HOST_DOWN])
			finding->severity = SEVERITY_ERROR;
	findings_warn_job(findings);
}

void status_group(struct status *status, double stale_s)
{
	g_autoptr(ProblemIndex) index = problem_index_new(status->problems);

	for_each_problem(status->problems, problem) {
		acknowledgement_apply(problem, status->now_us);
		problem->is_carried = is_worth_listing(problem->finding);
		problem->is_new = status->since_us && problem->first_us >= status->since_us;
	}

	g_autoptr(GHashTable) symptoms = take_causes(status);

	if (status->scope)
		warn_job(status->findings);
	check_age(status, stale_s);
	triage_group(status->findings, NULL);
	for_each_finding(status->findings, finding)
		attach_symptoms(finding, index, symptoms);
	triage_fold_symptoms(status->findings);
	problems_date(status->problems, status->findings, status->now_us);
}
