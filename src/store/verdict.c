#include "store/verdict.h"

#include "store/cursor.h"
#include "store/past.h"

#include <string.h>

/* Its plugin or SQL rule may be gone. */
static const struct check *check_named(const char *name)
{
	const char *kept = g_intern_string(name);

	return catalog_find(name) ?: catalog_add((struct check){ kept, "", 0, kept, "", "" });
}

/* The index of the name that comes next, among `count` that `name_of` gives. */
#define NEXT_NAMED(cursor, name_of, count)                                   \
	({                                                                   \
		const char *text = next_text(cursor);                        \
		int index = 0;                                               \
		while (index < (count) && strcmp(text, name_of(index)) != 0) \
			index++;                                             \
		checked(cursor, index, 0, (count)-1);                        \
	})

static struct finding *finding_at(struct cursor *cursor, const GPtrArray *by_position)
{
	return by_position->pdata[next_between(cursor, 1, by_position->len) - 1];
}

static void read_finding(struct cursor *cursor, GPtrArray *findings, GPtrArray *by_position)
{
	struct finding *cause =
		next_is_null(cursor) || !by_position->len ? NULL : finding_at(cursor, by_position);

	cursor->column = 1;

	const struct check *check = check_named(next_text(cursor));
	enum severity severity = NEXT_NAMED(cursor, severity_name, SEVERITY_ERROR + 1);
	struct finding *finding = finding_add_for(cause ? cause->related : findings, check,
						  severity, next_text(cursor));

	finding_set_action(finding, "%s", next_text(cursor));
	finding->id = g_ascii_strtoull(next_text(cursor), NULL, 16);
	finding->waiver = g_strdup(next_text_or_null(cursor));
	finding->waived = finding->waiver && severity == SEVERITY_INFO;
	finding->since_us = next_integer(cursor);
	finding->is_new = finding->since_us == cursor->fabric->time_us;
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

static void read_place(struct cursor *cursor, struct finding *finding)
{
	finding_add_end(finding, next_port(cursor));
	if (!next_is_null(cursor))
		finding_add_end(finding, next_port(cursor));
}

static GPtrArray *load_findings(struct store *store, int64_t scan, struct fabric *fabric)
{
	GPtrArray *findings = findings_new();
	g_autoptr(GPtrArray) by_position = g_ptr_array_new();

	for_each_row(store, fabric, row,
		     "SELECT cause, check_name, severity, message, action, id, waiver, since_us "
		     "FROM stored_findings WHERE scan = %lld ORDER BY position",
		     scan)
		read_finding(&row, findings, by_position);
	if (!by_position->len)
		return findings;
	for_each_row(store, fabric, row,
		     "SELECT finding, key, value, text FROM stored_evidence WHERE scan = %lld",
		     scan)
		read_evidence(&row, finding_at(&row, by_position));
	for_each_row(store, fabric, row,
		     "SELECT finding, node, port, peer_node, peer_port FROM stored_places "
		     "WHERE scan = %lld ORDER BY finding, position",
		     scan)
		read_place(&row, finding_at(&row, by_position));
	return findings;
}

static void read_endpoint(struct cursor *cursor, struct probing *probing, GHashTable *by_name)
{
	struct endpoint endpoint = { .name = next_text(cursor), .port = NONE };

	endpoint.host = next_text(cursor);
	endpoint.device = next_text(cursor);
	endpoint.number = next_integer(cursor);
	endpoint.rail = next_between(cursor, 0, probing->endpoints->len + UINT8_MAX);
	endpoint.link_gbps = next_real(cursor);
	endpoint.pcie_gbps = next_real(cursor);
	if (!next_is_null(cursor))
		endpoint.port = next_port(cursor);
	probing->rails = MAX(probing->rails, endpoint.rail + 1);
	g_array_append_val(probing->endpoints, endpoint);
	g_hash_table_insert(by_name, (void *)endpoint.name,
			    GUINT_TO_POINTER(probing->endpoints->len));
}

static uint32_t next_endpoint(struct cursor *cursor, GHashTable *by_name)
{
	const char *name = (const char *)sqlite3_column_text(cursor->statement, cursor->column++);

	return checked(cursor, GPOINTER_TO_UINT(g_hash_table_lookup(by_name, name ?: "")), 1,
		       UINT32_MAX) -
	       1;
}

static const char *test_name(int test)
{
	return test_kinds[test].name;
}

static void read_measurement(struct cursor *cursor, struct probing *probing, GHashTable *by_name)
{
	struct measurement taken = { .from = next_endpoint(cursor, by_name) };
	float *figures[] = { &taken.figure, &taken.worst, &taken.p99_us, &taken.seconds,
			     &taken.usable_gbps };

	taken.to = next_endpoint(cursor, by_name);
	taken.test = NEXT_NAMED(cursor, test_name, TEST_COUNT);
	taken.status = NEXT_NAMED(cursor, measurement_status_name, MEASUREMENT_FAILED + 1);
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		*figures[i] = (float)next_real(cursor);
	taken.bytes = next_integer(cursor);
	taken.round = next_integer(cursor);
	taken.is_retest = next_integer(cursor);
	taken.both_ways = next_integer(cursor);
	taken.queue_pairs = next_integer(cursor);
	taken.mtu = next_integer(cursor);
	taken.path_bits = next_integer(cursor);
	taken.hops = next_integer(cursor);
	probing->service_level = next_integer(cursor);
	probing->rounds = MAX(probing->rounds, taken.round);
	g_array_append_val(probing->measurements, taken);
}

static void read_probed_link(struct cursor *cursor, struct probing *probing)
{
	struct probed_link link = { .port = next_port(cursor) };

	link.status = NEXT_NAMED(cursor, link_status_name, LINK_STATUS_COUNT);
	link.flows = next_integer(cursor);
	link.gbps = (float)next_real(cursor);
	link.usable_gbps = (float)next_real(cursor);
	link.carriage.bytes = next_integer(cursor);
	link.carriage.errors = next_integer(cursor);
	link.carriage.ber_bound = next_real(cursor);
	g_array_append_val(probing->links, link);
}

static struct probing *load_probing(struct store *store, int64_t scan, struct fabric *fabric)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct probing *probing = NULL;

	for_each_row(store, fabric, row, "SELECT pattern FROM stored_probes WHERE scan = %lld",
		     scan) {
		probing = probing_new();
		probing->pattern = next_text(&row);
		probing->is_of_links = g_str_has_suffix(probing->pattern, "links");
	}
	if (!probing)
		return NULL;
	for_each_row(store, fabric, row,
		     "SELECT endpoint, host, device, port, rail, link_gbps, pcie_gbps, node, port "
		     "FROM stored_endpoints WHERE scan = %lld ORDER BY rowid",
		     scan)
		read_endpoint(&row, probing, by_name);
	for_each_row(store, fabric, row,
		     "SELECT \"from\", \"to\", test, status, coalesce(gbps, median_us), "
		     "coalesce(worst_gbps, worst_us), p99_us, seconds, usable_gbps, bytes, round, "
		     "retest, both_ways, "
		     "queue_pairs, mtu, path_bits, hops, sl FROM stored_measurements WHERE scan = "
		     "%lld ORDER BY rowid",
		     scan)
		read_measurement(&row, probing, by_name);
	for_each_row(store, fabric, row,
		     "SELECT node, port, status, flows, gbps, usable_gbps, coalesce(bytes, -1), "
		     "coalesce(errors, -1), ber_bound FROM stored_probed_links WHERE scan = %lld "
		     "ORDER BY rowid",
		     scan)
		read_probed_link(&row, probing);
	return probing;
}

static void read_soak(struct cursor *cursor, struct soak_result *soak)
{
	cursor->column = 1;
	soak->totals.seconds = next_real(cursor);
	soak->planned_seconds = next_real(cursor);
	soak->cleared = next_integer(cursor);
	soak->interrupted = next_integer(cursor);
	soak->totals.errors = next_integer(cursor);
	soak->totals.watched_links = next_integer(cursor);
	soak->totals.links_with_errors = next_integer(cursor);
	soak->totals.clean_links = next_integer(cursor);
	soak->totals.ber_bound = next_real(cursor);
}

bool store_load_verdict(struct store *store, int64_t scan, struct stored_verdict *verdict,
			GError **error)
{
	if (scan == NEWEST_SCAN)
		scan = store_integer(store, "SELECT max(id) FROM stored_scans");
	*verdict = (struct stored_verdict){ .fabric = store_load(store, &scan, error) };
	if (!verdict->fabric)
		return false;
	store_execute(store, "BEGIN");
	for_each_row(store, verdict->fabric, row,
		     "SELECT baseline_us, kind = %Q, fabric FROM stored_scans s "
		     "JOIN stored_topologies t ON t.id = s.topology WHERE s.id = %lld",
		     SCAN_KIND_PROBE, scan) {
		verdict->baseline_us = next_integer(&row);
		verdict->is_probe = next_integer(&row);
		store->fabric = next_integer(&row);
		store->scan = scan;
	}
	for_each_row(store, verdict->fabric, row, "SELECT * FROM stored_soaks WHERE scan = %lld",
		     scan) {
		verdict->is_soak = true;
		read_soak(&row, &verdict->soak);
	}
	verdict->findings = load_findings(store, scan, verdict->fabric);
	verdict->probing = load_probing(store, scan, verdict->fabric);
	verdict->timelines = store_load_timelines(store, verdict->fabric, verdict->findings);
	return store_check(store, error);
}

void stored_verdict_clear(struct stored_verdict *verdict)
{
	g_clear_pointer(&verdict->findings, g_ptr_array_unref);
	g_clear_pointer(&verdict->timelines, g_array_unref);
	probing_free(verdict->probing);
	fabric_free(verdict->fabric);
}
