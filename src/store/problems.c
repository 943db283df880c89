#include "store/problems.h"

#include "base/json_fields.h"
#include "base/printable.h"
#include "store/cursor.h"
#include "store/findings.h"

#define PROBLEM_COLUMNS                                                                          \
	"first_us, last_us, scope, by_scan, check_name, severity, message, finding_id, action, " \
	"plural, "                                                                               \
	"waiver, evidence, report_id, folded, symptom, " STORED_END_COLUMNS(                     \
		"") ", " STORED_END_COLUMNS("peer_")
#define SIXTEEN_VALUES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
#define PROBLEM_VALUES "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, " SIXTEEN_VALUES

static void read_evidence(struct finding *finding, const char *text)
{
	g_autoptr(json_object) object = json_tokener_parse(text ?: "");

	if (!json_object_is_type(object, json_type_object))
		return;
	json_object_object_foreach(object, key, value) {
		g_autofree char *name = printable_text(key, SIZE_MAX);
		g_autofree char *shown =
			json_object_is_type(value, json_type_string)
				? printable_text(json_object_get_string(value), SIZE_MAX)
				: NULL;

		if (shown)
			finding_add_text(finding, g_intern_string(name), shown);
		else
			finding_add_number(finding, g_intern_string(name),
					   json_object_get_double(value));
	}
}

static void read_problem(struct cursor *cursor, GPtrArray *problems)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new();
	struct problem *problem = problem_add(problems, NULL);

	problem->row = next_integer(cursor);
	problem->provenance.is_of_another_subnet = next_integer(cursor) != cursor->store->fabric;
	problem->first_us = next_between(cursor, 0, INT64_MAX / 2);
	problem->last_us = next_between(cursor, 0, INT64_MAX / 2);
	problem->provenance.scope = g_strdup(next_text_or_null(cursor));
	problem->provenance.by_scan = next_integer(cursor);

	struct finding *finding = problem->finding = next_finding(cursor, one);

	finding->plural = g_strdup(next_text_or_null(cursor));
	next_waiver(cursor, finding);
	read_evidence(finding,
		      (const char *)sqlite3_column_text(cursor->statement, cursor->column++));
	problem->report_id = g_ascii_strtoull(next_text(cursor), NULL, 16);
	problem->was_folded = next_integer(cursor);
	problem->was_symptom = next_integer(cursor);
	while (finding->ends->len < 2 && !next_is_null(cursor)) {
		struct end end = next_end(cursor);

		g_array_append_val(finding->ends, end);
	}
	if (finding->ends->len > 1)
		finding_end_at(finding, 0)->precedes_far_end = true;
}

GPtrArray *store_load_problems(struct store *store, bool imported)
{
	g_autoptr(Fabric) texts = fabric_new();
	GPtrArray *problems = problems_new();

	for_each_row(store, texts, row,
		     "SELECT id, fabric, " PROBLEM_COLUMNS
		     " FROM stored_problems INDEXED BY stored_open_problems WHERE imported = %d "
		     "AND closed_us IS NULL",
		     imported)
		read_problem(&row, problems);
	return problems;
}

static json_object *new_evidence(const struct finding *finding)
{
	json_object *object = json_object_new_object();

	finding_put_evidence(finding, object);
	return object;
}

static void put_problem(struct row *row, const struct problem *problem, const char *evidence)
{
	const struct finding *finding = problem->finding;

	put_integer(row, problem->first_us);
	put_integer(row, problem->last_us);
	put_text(row, problem->provenance.scope);
	put_integer(row, problem->provenance.by_scan);
	put_text(row, finding->check->name);
	put_text(row, severity_name(finding->severity));
	put_text(row, finding->message);
	put_label(row, finding_id_label(finding));
	put_text(row, finding->action);
	put_text(row, finding->plural);
	put_text(row, finding->waiver);
	put_text(row, evidence);
	put_label(row, id_label(problem->report_id));
	put_integer(row, problem->was_folded);
	put_integer(row, problem->was_symptom);
	for (guint i = 0; i < 2; i++)
		put_stored_end(row, i < finding->ends->len ? finding_end_at(finding, i) : NULL);
}

struct problem_statements {
	sqlite3_stmt *insert, *update, *raise;
};

static void save_sighting(struct store *store, const struct problem_statements *statements,
			  struct problem *problem)
{
	g_autoptr(json_object) evidence = new_evidence(problem->finding);
	struct row row = { 0 };

	put_problem(&row, problem,
		    json_object_to_json_string_ext(evidence, JSON_C_TO_STRING_PLAIN));
	if (problem->row)
		put_integer(&row, problem->row);
	store_execute_with(store, problem->row ? statements->update : statements->insert, &row);
	problem->row = problem->row ?: sqlite3_last_insert_rowid(store->handle);
	if (problem->finding->severity == SEVERITY_INFO)
		return;
	put_integer(&row, problem->row);
	store_execute_with(store, statements->raise, &row);
}

void store_save_problems(struct store *store, const struct run *run)
{
	g_autoptr(sqlite3_stmt) insert =
		store_prepare(store,
			      "INSERT INTO stored_problems (fabric, imported, " PROBLEM_COLUMNS
			      ") VALUES (%lld, %d, " PROBLEM_VALUES ")",
			      store->fabric, run->kind == RUN_IMPORT);
	g_autoptr(sqlite3_stmt) update =
		store_prepare(store,
			      "UPDATE stored_problems SET (fabric, " PROBLEM_COLUMNS
			      ") = (%lld, " PROBLEM_VALUES ") WHERE id = ?",
			      store->fabric);
	g_autoptr(sqlite3_stmt) raise =
		store_prepare(store,
			      "UPDATE stored_problems SET alarm_scans = alarm_scans + NOT symptom, "
			      "alarm_scan = coalesce(alarm_scan, %lld), alarm_us = "
			      "coalesce(alarm_us, last_us), "
			      "alarm_severity = coalesce(alarm_severity, severity), "
			      "alarm_message = coalesce(alarm_message, message) WHERE id = ?",
			      store->scan);
	g_autoptr(sqlite3_stmt) close = store_prepare(
		store,
		"UPDATE stored_problems SET closed_scan = %lld, closed_us = %lld WHERE id = ?",
		store->scan, run->fabric->time_us);
	g_autoptr(sqlite3_stmt) forget = store_prepare(
		store, "DELETE FROM stored_problems WHERE id = ? AND alarm_scan IS NULL");
	struct row row = { 0 };

	for_each_problem(run->problems, problem) {
		if (problem->is_seen)
			save_sighting(store, &(struct problem_statements){ insert, update, raise },
				      problem);
		for (int step = 0; problem->is_closed && step < 2; step++) {
			put_integer(&row, problem->row);
			store_execute_with(store, step ? close : forget, &row);
		}
	}
}
