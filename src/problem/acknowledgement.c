#include "problem/acknowledgement.h"

#include "base/intern.h"

enum {
	/* Counts and measurements wander, so a little more is not yet worse. */
	WORSE_FACTOR = 2
};

static double number_in(const struct finding *finding, const char *key)
{
	const struct evidence *evidence = finding_find_evidence(finding, key);

	return evidence ? evidence->number : 0;
}

/*
 * How bad it is, in its check's own measure. A rise counts by the hour, or whole if it took less.
 */
static double extent_of(const struct finding *finding)
{
	if (finding_find_evidence(finding, "counter"))
		return number_in(finding, "count") * 3600 /
		       MAX(number_in(finding, "seconds"), 3600);
	return finding->weight;
}

void acknowledge(struct problem *problem, const char *note, int64_t until_us)
{
	/* A host that is down becomes a warning by time alone. */
	problem->ack = (struct acknowledgement){ intern_text(note), true, until_us,
						 MAX(problem->finding->severity, SEVERITY_WARNING),
						 extent_of(problem->finding) };
	problem->has_changed = true;
}

static void lapse(struct problem *problem, const char *why)
{
	g_autofree char *note = g_strdup_printf("%s; it was %s", why, problem->ack.note);

	problem->ack = (struct acknowledgement){ .note = intern_text(note) };
	problem->is_worse = problem->has_changed = true;
}

static bool is_worse(const struct problem *problem, const struct finding *sighting)
{
	double before = problem->ack.extent, now = extent_of(sighting);

	if (sighting->severity > problem->ack.severity ||
	    (sighting->check == &checks[CHECK_COUNTER_RISING] && number_in(sighting, "drops") > 0))
		return true;
	/* A link's rate is its weight, negated, and never wanders. */
	if (sighting->check == &checks[CHECK_LINK_WIDTH] ||
	    sighting->check == &checks[CHECK_LINK_SPEED])
		return before < 0 && now > before;
	return before > 0 && now >= WORSE_FACTOR * before;
}

void acknowledgement_review(struct problem *problem, const struct finding *sighting)
{
	if (problem->ack.holds && is_worse(problem, sighting))
		lapse(problem, "it has got worse");
}

void acknowledgement_apply(struct problem *problem, int64_t now_us)
{
	struct finding *finding = problem->finding;

	if (problem->ack.holds && problem->ack.until_us && problem->ack.until_us <= now_us)
		lapse(problem, "its time is up");
	if (!problem->ack.note)
		return;
	if (problem->ack.holds || finding->state == STATE_ACKNOWLEDGED)
		finding->state = problem->ack.holds ? STATE_ACKNOWLEDGED : STATE_OPEN;
	finding_set_note(finding, "%s", problem->ack.note);
}

void acknowledgement_show(const struct problem_index *index, struct finding *finding)
{
	g_autoptr(GPtrArray) problems = g_ptr_array_new();
	bool all_hold = true;
	const char *note = NULL;

	problem_index_find_all(index, finding, problems);
	for_each_problem(problems, problem) {
		all_hold &= problem->ack.holds;
		note = all_hold || !problem->ack.holds ? problem->ack.note : note;
	}
	if (note)
		finding_set_note(finding, "%s", note);
	if (note && all_hold)
		finding->state = STATE_ACKNOWLEDGED;
}
