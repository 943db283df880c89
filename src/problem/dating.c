/* Ties grouped findings to their problems. */
#include "problem/index.h"

static GPtrArray *problems_of(const struct problem_index *index, const struct finding *finding)
{
	GPtrArray *problems = g_ptr_array_new();

	problem_index_find_all(index, finding, problems);
	return problems;
}

/* The id that its oldest member was folded under, unless another finding has taken that; or 0. */
static uint32_t inherited_id(const struct problem_index *index, const struct finding *finding,
			     GHashTable *taken)
{
	g_autoptr(GPtrArray) members = problems_of(index, finding);
	const struct problem *oldest = NULL;

	for_each_problem(members, member)
		if (member->was_folded && (!oldest || member->first_us < oldest->first_us) &&
		    !g_hash_table_contains(taken, GUINT_TO_POINTER(member->report_id)))
			oldest = member;
	return oldest ? oldest->report_id : 0;
}

/* Folded findings of one check start from the same id, so only their members tell them apart. */
static void keep_folded_ids(const GPtrArray *problems, const GPtrArray *findings,
			    const struct problem_index *index)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) fresh = g_ptr_array_new();

	for_each_finding(findings, finding) {
		uint32_t id = finding->folded ? inherited_id(index, finding, taken) : finding->id;

		if (id) {
			finding->id = id;
			g_hash_table_add(taken, GUINT_TO_POINTER(id));
		} else {
			g_ptr_array_add(fresh, finding);
		}
	}
	for_each_problem(problems, problem)
		if (problem->was_folded && !problem->provenance.is_of_another_subnet)
			g_hash_table_add(taken, GUINT_TO_POINTER(problem->report_id));
	for_each_finding(fresh, finding)
		while (!g_hash_table_add(taken, GUINT_TO_POINTER(finding->id)))
			finding->id++;
}

static void date(const struct problem_index *index, struct finding *finding, int64_t now_us)
{
	g_autoptr(GPtrArray) problems = problems_of(index, finding);

	finding->since_us = now_us;
	finding->is_new = !finding->looks_back;
	for_each_problem(problems, problem) {
		finding->since_us = MIN(finding->since_us, problem->first_us);
		finding->is_new &= problem->is_new || !problem_is_reported(problem);
	}
	for_each_finding(finding->related, symptom)
		date(index, symptom, now_us);
}

void problems_date(const GPtrArray *problems, const GPtrArray *findings, int64_t now_us)
{
	g_autoptr(ProblemIndex) index = problem_index_new(problems);

	keep_folded_ids(problems, findings, index);
	for (guint i = 0; now_us && i < findings->len; i++)
		date(index, findings->pdata[i], now_us);
}

static void note_position(const struct problem_index *index, const struct finding *finding,
			  const struct finding *cause)
{
	g_autoptr(GPtrArray) problems = problems_of(index, finding);

	for_each_problem(problems, problem) {
		if (!problem_is_reported(problem))
			continue;
		problem->report_id = cause ? cause->id : finding->id;
		problem->was_symptom = cause;
		problem->was_folded = !cause && finding->folded;
	}
}

void problems_note_report(const GPtrArray *problems, const GPtrArray *findings)
{
	g_autoptr(ProblemIndex) index = problem_index_new(problems);

	for_each_finding(findings, cause)
		for_each_finding(cause->related, symptom)
			note_position(index, symptom, cause);
	/* Backwards, so that a problem in two findings goes with the one that ranks first. */
	for (guint i = findings->len; i--;)
		note_position(index, findings->pdata[i], NULL);
}
