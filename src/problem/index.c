#include "problem/index.h"

#include "base/intern.h"

struct problem_key {
	const struct check *check;
	struct end end; /* for a subject, one with that as its name */
};

struct problem_index {
	GHashTable *problems;
};

static guint key_hash(const void *data)
{
	const struct problem_key *key = data;

	return g_direct_hash(key->check) + end_hash(&key->end);
}

static gboolean key_equal(const void *left, const void *right)
{
	const struct problem_key *a = left, *b = right;

	return a->check == b->check && end_equal(&a->end, &b->end);
}

static struct problem_key key_of(const struct finding *finding, const struct end *end)
{
	g_autofree char *subject = end ? NULL : finding_subject(finding);

	return (struct problem_key){
		finding->check,
		end ? *end : (struct end){ .name = intern_text(subject), .number = NONE }
	};
}

struct problem_index *problem_index_new(const GPtrArray *problems)
{
	struct problem_index *index = g_new(struct problem_index, 1);

	index->problems = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
	for_each_problem(problems, problem)
		if (!problem->is_closed)
			problem_index_add(index, problem);
	return index;
}

void problem_index_free(struct problem_index *index)
{
	g_hash_table_unref(index->problems);
	g_free(index);
}

void problem_index_add(struct problem_index *index, struct problem *problem)
{
	const struct finding *finding = problem->finding;

	for (guint i = 0; i < MAX(finding->ends->len, 1); i++) {
		struct problem_key key =
			key_of(finding, finding->ends->len ? finding_end_at(finding, i) : NULL);
		const struct problem *rival = g_hash_table_lookup(index->problems, &key);

		/*
		 * Two may share a key after recabling, or in two subnets. The nearer to this run
		 * has it.
		 */
		if (!rival || problem->is_seen ||
		    (!rival->is_seen && !problem->provenance.is_of_another_subnet))
			g_hash_table_replace(index->problems, g_memdup2(&key, sizeof(key)),
					     problem);
	}
}

static struct problem *find_at(const struct problem_index *index, const struct finding *finding,
			       const struct end *end)
{
	struct problem_key key = key_of(finding, end);
	struct problem *problem = g_hash_table_lookup(index->problems, &key);

	/* GUIDs are unique in all subnets, but what has no place is its own subnet's. */
	return problem && !end && problem->provenance.is_of_another_subnet ? NULL : problem;
}

struct problem *problem_index_find(const struct problem_index *index, const struct finding *finding,
				   struct place place)
{
	return find_at(index, finding, place.near)
		       ?: place.far ? find_at(index, finding, place.far)
				    : NULL;
}

void problem_index_find_all(const struct problem_index *index, const struct finding *finding,
			    GPtrArray *found)
{
	struct place place = { 0 };
	guint cursor = 0;

	finding_next_place(finding, &cursor, &place);
	do {
		struct problem *problem = problem_index_find(index, finding, place);

		if (problem)
			g_ptr_array_add(found, problem);
	} while (finding_next_place(finding, &cursor, &place));
}
