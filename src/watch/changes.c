#include "watch/changes.h"

#include "problem/index.h"

/* The open problems at one moment. */
struct open_problems {
	struct problem_index *index;
	GHashTable *members; /* a finding's id to the array of its own problems */
};

static struct open_problems open_problems_of(const GPtrArray *problems)
{
	struct open_problems open = { problem_index_new(problems),
				      g_hash_table_new_full(NULL, NULL, NULL,
							    (GDestroyNotify)g_ptr_array_unref) };

	for_each_problem(problems, problem) {
		void *id = GUINT_TO_POINTER(problem->report_id);

		if (problem->is_closed || problem->was_symptom)
			continue;
		if (!g_hash_table_contains(open.members, id))
			g_hash_table_insert(open.members, id, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(open.members, id), problem);
	}
	return open;
}

static void open_problems_clear(struct open_problems *open)
{
	problem_index_free(open->index);
	g_hash_table_unref(open->members);
}

static const GPtrArray *members_of(const struct open_problems *open, uint32_t id)
{
	static const GPtrArray none;

	return g_hash_table_lookup(open->members, GUINT_TO_POINTER(id)) ?: &none;
}

/* The same check at the same place, at another moment; or NULL. */
static const struct problem *counterpart(const struct open_problems *open,
					 const struct problem *problem)
{
	struct place place = { 0 };

	finding_next_place(problem->finding, &(guint){ 0 }, &place);
	return problem_index_find(open->index, problem->finding, place);
}

static void told_free(void *data)
{
	struct told *told = data;

	if (told)
		g_free(told->headline);
	g_free(told);
}

static struct told *told_new(const struct finding *finding)
{
	GString *text = g_string_new(NULL);
	unsigned places = finding_count_places(finding);
	struct place first;

	if (finding_next_place(finding, &(guint){ 0 }, &first)) {
		append_place(text, first);
		if (places > 1)
			g_string_append_printf(text, " and %s more", count_label(places - 1).text);
		g_string_append(text, ": ");
	}
	g_string_append(text, finding->message);
	return g_memdup2(&(struct told){ finding->id, finding->check, finding_alarm(finding),
					 g_string_free(text, false) },
			 sizeof(struct told));
}

static bool has_grown(const struct problem *problem, const struct problem *known,
		      const struct finding *finding)
{
	bool has_recurred =
		finding_is_event(finding) && known->is_carried && problem->last_us > known->last_us;

	return known->finding->severity < finding->severity ||
	       (known->ack.holds && !problem->ack.holds) || has_recurred;
}

/* `before` is NULL at the first run. */
static bool is_news(const struct finding *finding, const struct open_problems *before,
		    const struct open_problems *now)
{
	g_autoptr(GPtrArray) problems = g_ptr_array_new();

	problem_index_find_all(now->index, finding, problems);
	for_each_problem(problems, problem) {
		const struct problem *known = before ? counterpart(before, problem) : NULL;

		if (before ? !known || has_grown(problem, known, finding)
			   : problem->is_new || problem->is_worse)
			return true;
	}
	return false;
}

static bool any_goes_on(const GPtrArray *problems, const struct open_problems *now,
			bool only_reported)
{
	for_each_problem(problems, problem) {
		const struct problem *later = counterpart(now, problem);

		if (later && (problem_is_reported(later) || !only_reported))
			return true;
	}
	return false;
}

void changes_follow(struct changes *changes, const struct run *run, change_handler *handle,
		    void *context)
{
	bool is_first = !changes->told;
	g_autoptr(GPtrArray) earlier = changes->told ?: g_ptr_array_new();
	g_autoptr(GPtrArray) problems = changes->problems ?: problems_new();
	g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
	struct open_problems before = open_problems_of(problems),
			     now = open_problems_of(run->problems);

	changes->told = g_ptr_array_new_with_free_func(told_free);
	changes->problems = problems_copy_open(run->problems);
	for (guint i = 0; i < earlier->len; i++)
		g_hash_table_insert(by_id, GUINT_TO_POINTER(((struct told *)earlier->pdata[i])->id),
				    earlier->pdata[i]);
	for_each_finding(run->findings, finding) {
		const struct told *old = g_hash_table_lookup(by_id, GUINT_TO_POINTER(finding->id));
		struct told *told = told_new(finding);
		struct change change = { old ? CHANGE_CHANGED : CHANGE_NEW, told, finding,
					 old ? old->severity : SEVERITY_INFO,
					 is_news(finding, is_first ? NULL : &before, &now) };

		g_ptr_array_add(changes->told, told);
		g_hash_table_remove(by_id, GUINT_TO_POINTER(finding->id));
		if (!old || change.is_news || old->severity != told->severity ||
		    members_of(&before, old->id)->len != members_of(&now, old->id)->len)
			handle(&change, context);
	}
	for (guint i = 0; i < earlier->len; i++) {
		const struct told *old = earlier->pdata[i];
		const GPtrArray *members = members_of(&before, old->id);

		if (!g_hash_table_contains(by_id, GUINT_TO_POINTER(old->id)))
			continue;
		if (any_goes_on(members, &now, true))
			handle(&(struct change){ .kind = CHANGE_MERGED, .told = old }, context);
		else if (any_goes_on(members, &now, false))
			g_ptr_array_add(changes->told, g_steal_pointer(&earlier->pdata[i]));
		else
			handle(&(struct change){ .kind = CHANGE_CLEARED, .told = old }, context);
	}
	open_problems_clear(&before);
	open_problems_clear(&now);
}

void changes_clear(struct changes *changes)
{
	g_clear_pointer(&changes->told, g_ptr_array_unref);
	g_clear_pointer(&changes->problems, g_ptr_array_unref);
}
