#include "store/problems.h"

#include "base/json_fields.h"
#include "base/printable.h"
#include "store/cursor.h"
#include "store/findings.h"

#include "base/intern.h"
#include <math.h>

#define PROBLEM_COLUMNS                                                                            \
	"first_us, last_us, scope, by_scan, check_name, severity, message, finding_id, action, "   \
	"plural, waiver, evidence, report_id, folded, symptom, weight, state, note, ack_note, "    \
	"ack_until_us, ack_severity, ack_extent, " STORED_END_COLUMNS("") ", " STORED_END_COLUMNS( \
		"peer_")
#define PROBLEM_VALUES                                                                         \
	"?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, " STORED_END_VALUES \
	", " STORED_END_VALUES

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

static void read_acknowledgement(struct cursor *cursor, struct acknowledgement *ack)
{
	ack->note = intern_text(next_text_or_null(cursor));
	ack->until_us = next_integer(cursor);
	ack->holds = !next_is_null(cursor);
	if (ack->holds)
		ack->severity = NEXT_NAMED(cursor, severity_name, SEVERITY_ERROR + 1);
	else
		cursor->column++;
	ack->extent = next_real(cursor);
}

static void read_problem(struct cursor *cursor, GPtrArray *problems)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new();
	struct problem *problem = problem_add(problems, NULL);

	problem->row = next_integer(cursor);
	problem->subnet = next_integer(cursor);
	problem->provenance.is_of_another_subnet =
		cursor->store->fabric && problem->subnet != cursor->store->fabric;
	problem->closed_us = next_between(cursor, 0, INT64_MAX / 2);
	problem->retirement = intern_text(next_text_or_null(cursor));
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
	finding->weight = next_real(cursor);
	next_state(cursor, finding);
	read_acknowledgement(cursor, &problem->ack);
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
		     "SELECT id, fabric, closed_us, retirement, " PROBLEM_COLUMNS
		     " FROM stored_problems INDEXED BY stored_open_problems WHERE imported = %d "
		     "AND closed_us IS NULL",
		     imported)
		read_problem(&row, problems);
	return problems;
}

GPtrArray *store_load_closed_problems(struct store *store, bool imported, int64_t since_us)
{
	g_autoptr(Fabric) texts = fabric_new();
	GPtrArray *problems = problems_new();

	for_each_row(store, texts, row,
		     "SELECT id, fabric, closed_us, retirement, " PROBLEM_COLUMNS
		     " FROM stored_problems INDEXED BY stored_closed_problems WHERE imported = %d "
		     "AND closed_us >= %lld ORDER BY closed_us, id",
		     imported, since_us)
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
	put_cell(row, CELL_REAL)->real = isfinite(finding->weight) ? finding->weight : 0;
	put_text(row, finding_state_name(finding->state));
	put_text(row, finding->note);
	put_text(row, problem->ack.note);
	put_integer_if(row, problem->ack.until_us, problem->ack.until_us);
	put_text(row, problem->ack.holds ? severity_name(problem->ack.severity) : NULL);
	put_cell(row, CELL_REAL)->real = problem->ack.extent;
	for (guint i = 0; i < 2; i++)
		put_stored_end(row, i < finding->ends->len ? finding_end_at(finding, i) : NULL);
}

/* Returns its row. */
static int64_t write_problem(struct store *store, sqlite3_stmt *statement,
			     const struct problem *problem)
{
	g_autoptr(json_object) evidence = new_evidence(problem->finding);
	struct row row = { 0 };

	put_integer(&row, problem->is_seen ? store->fabric : problem->subnet);
	put_problem(&row, problem,
		    json_object_to_json_string_ext(evidence, JSON_C_TO_STRING_PLAIN));
	if (problem->row)
		put_integer(&row, problem->row);
	store_execute_with(store, statement, &row);
	return problem->row ?: sqlite3_last_insert_rowid(store->handle);
}

static void execute_for(struct store *store, sqlite3_stmt *statement, const struct problem *problem)
{
	struct row row = { 0 };

	put_integer(&row, problem->row);
	store_execute_with(store, statement, &row);
}

void store_save_problems(struct store *store, const GPtrArray *problems, bool imported,
			 int64_t time_us)
{
	g_autoptr(sqlite3_stmt) insert =
		store_prepare(store,
			      "INSERT INTO stored_problems (imported, fabric, " PROBLEM_COLUMNS
			      ") VALUES (%d, ?, " PROBLEM_VALUES ")",
			      imported);
	g_autoptr(sqlite3_stmt) update =
		store_prepare(store, "UPDATE stored_problems SET (fabric, " PROBLEM_COLUMNS
				     ") = (?, " PROBLEM_VALUES ") WHERE id = ?");
	g_autoptr(sqlite3_stmt) raise = store_prepare(
		store,
		"UPDATE stored_problems SET alarm_scans = alarm_scans + NOT symptom, "
		"alarm_scan = coalesce(alarm_scan, %lld), alarm_us = coalesce(alarm_us, last_us), "
		"alarm_severity = coalesce(alarm_severity, severity), "
		"alarm_message = coalesce(alarm_message, message) WHERE id = ?",
		store->scan);
	g_autoptr(sqlite3_stmt) close =
		store_prepare(store,
			      "UPDATE stored_problems SET closed_scan = nullif(%lld, 0), closed_us "
			      "= %lld, retirement = ? WHERE id = ?",
			      store->scan, time_us);
	g_autoptr(sqlite3_stmt) forget = store_prepare(
		store, "DELETE FROM stored_problems WHERE id = ? AND alarm_scan IS NULL");
	struct row row = { 0 };

	for_each_problem(problems, problem) {
		if (problem->is_seen || problem->has_changed)
			problem->row =
				write_problem(store, problem->row ? update : insert, problem);
		if (problem->is_seen && problem->finding->severity > SEVERITY_INFO)
			execute_for(store, raise, problem);
		if (!problem->is_closed)
			continue;
		execute_for(store, forget, problem);
		put_text(&row, problem->retirement);
		put_integer(&row, problem->row);
		store_execute_with(store, close, &row);
	}
}

bool store_has_open_problem(struct store *store, const struct fabric *fabric,
			    const struct check *check)
{
	int64_t any = store_integer(
		store,
		"SELECT 1 FROM stored_problems INDEXED BY stored_open_problems WHERE imported = 0 "
		"AND closed_us IS NULL AND check_name = %Q AND severity <> 'info'",
		check->name);

	return any && store_integer(store,
				    "SELECT 1 FROM stored_problems INDEXED BY stored_open_problems "
				    "WHERE imported = 0 AND closed_us IS NULL AND check_name = %Q "
				    "AND severity <> 'info' AND state = 'open' AND fabric = %lld",
				    check->name, store_find_fabric(store, fabric));
}

void store_load_last_looks(struct store *store, bool imported, GArray *looks)
{
	g_autoptr(Fabric) texts = fabric_new();

	for_each_row(
		store, texts, row,
		"SELECT id, fabric, time_us, kind = 'probe', source FROM stored_scans WHERE id IN ("
		"SELECT (SELECT id FROM stored_scans WHERE fabric = f.id AND %s ORDER BY id DESC) "
		"FROM stored_fabrics f UNION ALL "
		"SELECT (SELECT max(id) FROM stored_scans WHERE fabric = f.id AND kind = 'probe') "
		"FROM stored_fabrics f) ORDER BY id DESC",
		imported ? "kind = 'import'" : WHOLE_LIVE_SCAN) {
		struct last_look look = { .scan = next_integer(&row) };

		look.subnet = next_integer(&row);
		look.time_us = next_between(&row, 0, INT64_MAX / 2);
		look.is_probe = next_integer(&row);
		look.source = intern_text(next_text(&row));
		g_array_append_val(looks, look);
	}
}
