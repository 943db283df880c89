#include "store/findings.h"

#include "base/intern.h"

enum {
	ABSENT_NODE = -1,
	STORED_END_CELLS = 9
};

void put_stored_end(struct row *row, const struct end *end)
{
	for (int cell = 0; !end && cell < STORED_END_CELLS; cell++)
		put_null(row);
	if (!end)
		return;
	put_integer(row, (int64_t)end->guid);
	put_integer(row, end->number);
	put_text(row, end->name);
	put_text(row, end->description);
	put_text(row, end->label);
	put_text(row, end->argument);
	put_text(row, end->cage);
	put_text(row, end->serial);
	put_text(row, end->hosts);
}

struct end next_end(struct cursor *cursor)
{
	struct end end = end_of_port(NONE);

	end.guid = next_integer(cursor);
	end.number = next_between(cursor, 0, MAX_PORT_NUMBER);
	end.name = intern_text(next_text(cursor));
	end.description = intern_text(next_text(cursor));
	end.label = intern_text(next_text(cursor));
	end.argument = intern_text(next_text(cursor));
	end.cage = intern_text(next_text_or_null(cursor));
	end.serial = intern_text(next_text_or_null(cursor));
	end.hosts = intern_text(next_text_or_null(cursor));
	return end;
}

struct finding_writer {
	int64_t time_us;
	struct inserter findings, evidence, places, absent_ends;
	int64_t count;
	bool is_carried; /* the finding at hand is an earlier run's, which may have known more */
};

static void save_end(struct finding_writer *writer, const struct end *end, int64_t position,
		     guint cursor, bool is_peer)
{
	struct row *absent = &writer->absent_ends.row;

	put_integer_if(&writer->places.row, end,
		       end && end->port != NONE ? (int64_t)end->node : ABSENT_NODE);
	put_integer_if(&writer->places.row, end, end ? end->number : 0);
	if (!end || (end->port != NONE && !writer->is_carried))
		return;
	put_integer(absent, position);
	put_integer(absent, cursor);
	put_integer(absent, is_peer);
	put_stored_end(absent, end);
	row_end(absent);
}

static void save_details(struct finding_writer *writer, const struct finding *finding,
			 int64_t position)
{
	struct row *row = &writer->evidence.row;
	struct place place;

	for (guint i = 0; i < finding->evidence->len; i++) {
		const struct evidence *evidence = finding_evidence(finding, i);

		put_integer(row, position);
		put_text(row, evidence->key);
		put_cell(row, evidence->text ? CELL_NULL : CELL_REAL)->real = evidence->number;
		put_text(row, evidence->text);
		row_end(row);
	}
	row = &writer->places.row;
	writer->is_carried = finding->last_us;
	for (guint cursor = 0; finding_next_place(finding, &cursor, &place);) {
		put_integer(row, position);
		put_integer(row, cursor);
		save_end(writer, place.near, position, cursor, false);
		save_end(writer, place.far, position, cursor, true);
		row_end(row);
	}
}

static void save_findings(struct finding_writer *writer, const GPtrArray *findings, int64_t cause)
{
	struct row *row = &writer->findings.row;

	for (guint i = 0; i < findings->len; i++) {
		const struct finding *finding = findings->pdata[i];
		int64_t position = ++writer->count;
		g_autofree char *hosts = finding_host_list(finding);

		put_integer(row, position);
		put_integer_if(row, cause, cause);
		put_label(row, finding_id_label(finding));
		put_text(row, finding->check->name);
		put_text(row, severity_name(finding->severity));
		put_text(row, finding->message);
		put_text(row, finding->action);
		put_text(row, finding->waiver);
		put_integer(row, finding->since_us ?: writer->time_us);
		put_text(row, finding_state_name(finding->state));
		put_text(row, finding->note);
		put_integer_if(row, finding->last_us, finding->last_us);
		put_text(row, hosts);
		row_end(row);
		save_details(writer, finding, position);
		save_findings(writer, finding->related, position);
	}
}

void store_save_findings(struct store *store, const struct run *run)
{
	struct finding_writer writer = { .time_us = run->fabric->time_us };

	inserter_begin(&writer.findings, store, "stored_findings", store->scan);
	inserter_begin(&writer.evidence, store, "stored_evidence", store->scan);
	inserter_begin(&writer.places, store, "stored_places", store->scan);
	inserter_begin(&writer.absent_ends, store, "stored_absent_ends", store->scan);
	save_findings(&writer, run->findings, 0);
	inserter_end(&writer.findings);
	inserter_end(&writer.evidence);
	inserter_end(&writer.places);
	inserter_end(&writer.absent_ends);
}

struct finding *next_finding(struct cursor *cursor, GPtrArray *findings)
{
	const struct check *check = catalog_find_or_add(next_text(cursor));
	enum severity severity = NEXT_NAMED(cursor, severity_name, SEVERITY_ERROR + 1);
	struct finding *finding = finding_add_for(findings, check, severity, next_text(cursor));

	finding->id = g_ascii_strtoull(next_text(cursor), NULL, 16);
	finding_set_action(finding, "%s", next_text(cursor));
	return finding;
}

void next_waiver(struct cursor *cursor, struct finding *finding)
{
	finding->waiver = g_strdup(next_text_or_null(cursor));
	finding->waived = finding->waiver && finding->severity == SEVERITY_INFO;
}

void next_state(struct cursor *cursor, struct finding *finding)
{
	finding->state = NEXT_NAMED(cursor, finding_state_name, STATE_COUNT);
	finding->note = g_strdup(next_text_or_null(cursor));
}

static struct finding *finding_at(struct cursor *cursor, const GPtrArray *by_position)
{
	return by_position->pdata[next_between(cursor, 1, by_position->len) - 1];
}

static void read_finding(struct cursor *cursor, GPtrArray *findings, GPtrArray *by_position)
{
	struct finding *cause =
		next_is_null(cursor) || !by_position->len ? NULL : finding_at(cursor, by_position);

	cursor->column = 1;

	struct finding *finding = next_finding(cursor, cause ? cause->related : findings);

	next_waiver(cursor, finding);
	finding->since_us = next_integer(cursor);
	finding->is_new = finding->since_us == cursor->fabric->time_us;
	next_state(cursor, finding);
	finding->last_us = next_integer(cursor);
	g_ptr_array_add(by_position, finding);
}

static void read_evidence(struct cursor *cursor, struct finding *finding)
{
	const char *key = g_intern_string(next_text(cursor));
	bool is_text = next_is_null(cursor);
	double number = next_real(cursor);

	if (is_text)
		finding_add_text(finding, key, next_text(cursor));
	else
		finding_add_number(finding, key, number);
	if (g_str_equal(key, "affected"))
		finding->folded = (unsigned)CLAMP(number, 0, UINT_MAX);
}

static void read_end(struct cursor *cursor, int64_t scan, struct finding *finding, bool is_peer)
{
	bool is_absent = sqlite3_column_int64(cursor->statement, cursor->column) == ABSENT_NODE;
	uint32_t port = is_absent ? NONE : next_port(cursor);

	if (!is_absent && !finding->last_us) {
		finding_add_end(finding, port);
		return;
	}
	cursor->column += is_absent ? 2 : 0;
	for_each_row(cursor->store, cursor->fabric, row,
		     "SELECT " STORED_END_COLUMNS(
			     "") " FROM stored_absent_ends WHERE scan = %lld AND finding = %lld "
				 "AND position = %lld AND is_peer = %d",
		     scan, sqlite3_column_int64(cursor->statement, 0),
		     sqlite3_column_int64(cursor->statement, 1), is_peer) {
		struct end end = next_end(&row);

		end.port = port;
		end.node = is_absent ? NONE : port_at(cursor->fabric, port)->node;
		end.peer = is_absent ? NONE : peer_of(cursor->fabric, port);
		g_array_append_val(finding->ends, end);
	}
}

static void read_place(struct cursor *cursor, int64_t scan, struct finding *finding)
{
	guint first = finding->ends->len;

	cursor->column++; /* position */
	read_end(cursor, scan, finding, false);
	if (!next_is_null(cursor))
		read_end(cursor, scan, finding, true);
	if (finding->ends->len > first + 1)
		finding_end_at(finding, first)->precedes_far_end = true;
}

/* The snapshot does not tell whom a missing link or switch hurts. */
static void read_hosts(struct cursor *cursor, struct finding *finding)
{
	const char *hosts = intern_text(next_text(cursor));

	for (guint i = 0; i < finding->ends->len; i++)
		finding_end_at(finding, i)->hosts = hosts;
}

GPtrArray *store_load_findings(struct store *store, int64_t scan, struct fabric *fabric)
{
	GPtrArray *findings = findings_new();
	g_autoptr(GPtrArray) by_position = g_ptr_array_new();

	for_each_row(store, fabric, row,
		     "SELECT cause, check_name, severity, message, id, action, waiver, since_us, "
		     "state, note, last_us "
		     "FROM stored_findings WHERE scan = %lld ORDER BY position",
		     scan)
		read_finding(&row, findings, by_position);
	if (!by_position->len)
		return findings;
	for_each_row(store, fabric, row,
		     "SELECT finding, key, value, text FROM stored_evidence WHERE scan = %lld",
		     scan)
		read_evidence(&row, finding_at(&row, by_position));
	for_each_row(
		store, fabric, row,
		"SELECT finding, position, node, port, peer_node, peer_port FROM stored_places "
		"WHERE scan = %lld ORDER BY finding, position",
		scan)
		read_place(&row, scan, finding_at(&row, by_position));
	findings_describe_ends(findings, fabric);
	for_each_row(
		store, fabric, row,
		"SELECT position, hosts FROM stored_findings WHERE scan = %lld AND hosts NOTNULL",
		scan)
		read_hosts(&row, finding_at(&row, by_position));
	return findings;
}
