#include "store/database.h"

#include "store/digest.h"
#include "store/findings.h"

typedef void row_source(const struct fabric *fabric, struct row *row);

static void put_port(struct row *row, const struct fabric *fabric, uint32_t port)
{
	put_integer_if(row, port != NONE, port == NONE ? 0 : port_at(fabric, port)->node);
	put_integer_if(row, port != NONE, port == NONE ? 0 : port_at(fabric, port)->number);
}

static void node_rows(const struct fabric *fabric, struct row *row)
{
	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		put_integer(row, index);
		put_integer(row, (int64_t)node->guid);
		put_integer(row, (int64_t)node->system_guid);
		put_integer(row, node->type);
		put_text(row, node->description);
		put_text(row, node->name);
		put_integer(row, node->port_count);
		put_integer(row, node->vendor_id);
		put_integer(row, node->device_id);
		put_integer(row, node->revision);
		put_integer(row, node->enhanced_port0);
		put_text(row, node->firmware);
		put_text(row, node->psid);
		put_lid(row, fabric, node_main_port(fabric, index));
		put_link_count(row, fabric, index);
		row_end(row);
	}
}

static int64_t packed_set(struct rate_set set)
{
	return (int64_t)set.speeds << 16 | set.widths;
}

static void port_rows(const struct fabric *fabric, struct row *row)
{
	for_each_port(fabric, index) {
		const struct port *port = port_at(fabric, index);
		struct rate rate = port->rate;

		if (!port->state && port->peer == NONE && !is_attached_end_port(fabric, index))
			continue;
		put_port(row, fabric, index);
		put_integer(row, (int64_t)port->guid);
		put_integer(row, port->lid);
		put_integer(row, port->lmc);
		put_integer(row, port->sm_lid);
		put_integer(row, (int64_t)port->capabilities2 << 32 | port->capabilities);
		put_integer(row, port->state);
		put_integer(row, port->physical_state);
		put_integer(row, (int64_t)rate.raw_speed << 24 | rate.raw_width << 16 |
					 rate.speed << 8 | rate.lanes);
		put_integer(row, packed_set(port->enabled));
		put_integer(row, packed_set(port->supported));
		put_integer(row, port->mtu);
		put_integer(row, port->vls);
		put_integer(row, port->m_key_lease << 2 | port->m_key_protection);
		row_end(row);
	}
}

static void link_rows(const struct fabric *fabric, struct row *row)
{
	for_each_link(fabric, port) {
		put_port(row, fabric, port);
		put_port(row, fabric, peer_of(fabric, port));
		put_lid(row, fabric, port);
		put_lid(row, fabric, peer_of(fabric, port));
		put_link(row, fabric, port);
		row_end(row);
	}
}

static void counter_rows(const struct fabric *fabric, struct row *row)
{
	for_each_port(fabric, port) {
		const struct counters *counters = counters_of(fabric, port);
		bool linked = peer_of(fabric, port) != NONE;

		if (!linked && counters->reading == READING_NOT_ASKED)
			continue;
		put_port(row, fabric, port);
		put_integer(row, linked);
		put_integer(row, counters->reading);
		put_integer(row,
			    counters->time_us ? (counters->time_us - fabric->time_us) / 1000 : 0);
		put_integer(row, counters->saturated);
		put_integer(row, counters->implausible);
		put_counters(row, counters, 0, HISTORY_COUNTER_COUNT);
		row_end(row);
	}
}

static void packet_counter_rows(const struct fabric *fabric, struct row *row)
{
	for_each_port(fabric, port) {
		const struct counters *counters = counters_of(fabric, port);

		if (!(counters->known >> HISTORY_COUNTER_COUNT))
			continue;
		put_port(row, fabric, port);
		put_counters(row, counters, HISTORY_COUNTER_COUNT, COUNTER_COUNT);
		row_end(row);
	}
}

static void manager_rows(const struct fabric *fabric, struct row *row)
{
	for (uint32_t i = 0; i < fabric->managers->len; i++) {
		const struct manager *manager = manager_at(fabric, i);

		put_port(row, fabric, manager->port);
		put_integer(row, manager->reading);
		put_integer(row, manager->state);
		put_integer(row, manager->priority);
		put_integer(row, manager->activity);
		put_port(row, fabric, peer_of(fabric, manager->port));
		row_end(row);
	}
}

static void incident_rows(const struct fabric *fabric, struct row *row)
{
	for (uint32_t i = 0; i < fabric->incidents->len; i++) {
		const struct incident *incident = incident_at(fabric, i);

		put_integer(row, i);
		put_port(row, fabric, incident->port);
		put_integer(row, incident->kind);
		put_integer(row, incident->lost);
		put_integer(row, incident->sent);
		put_text(row, incident->detail);
		put_port(row, fabric,
			 incident->port); /* far_node, far_port and time_us are unused */
		put_integer(row, 0);
		row_end(row);
	}
}

struct table_source {
	const char *table;
	row_source *rows;
};

static const struct table_source topology_tables[] = {
	{ "stored_nodes", node_rows },
	{ "stored_ports", port_rows },
	{ "stored_links", link_rows },
	{ 0 },
};

static const struct table_source scan_tables[] = {
	{ "stored_counters", counter_rows },
	{ "stored_packet_counters", packet_counter_rows },
	{ "stored_managers", manager_rows },
	{ "stored_incidents", incident_rows },
	{ 0 },
};

static void insert_tables(struct store *store, const struct table_source *tables, int64_t key,
			  const struct fabric *fabric)
{
	for (; tables->table; tables++) {
		struct inserter inserter;

		inserter_begin(&inserter, store, tables->table, key);
		tables->rows(fabric, &inserter.row);
		inserter_end(&inserter);
	}
}

static int64_t save_topology(struct store *store, int64_t fabric_id, const struct fabric *fabric)
{
	struct digester digester;

	digester_begin(&digester);
	for (const struct table_source *table = topology_tables; table->table; table++)
		table->rows(fabric, &digester.row);

	g_autofree char *digest = digester_end(&digester);
	int64_t id = store_integer(
		store, "SELECT id FROM stored_topologies WHERE fabric = %lld AND digest = %Q",
		fabric_id, digest);

	if (!id) {
		store_execute(store, "INSERT INTO stored_topologies VALUES (NULL, %lld, %Q)",
			      fabric_id, digest);
		id = sqlite3_last_insert_rowid(store->handle);
		insert_tables(store, topology_tables, id, fabric);
	}
	return id;
}

static int64_t save_scan(struct store *store, int64_t topology, const struct run *run)
{
	const struct fabric *fabric = run->fabric;
	struct inserter inserter;
	struct row *row = &inserter.row;
	int64_t scan = 1 + store_integer(store, "SELECT seq FROM sqlite_sequence WHERE name = %Q",
					 "stored_scans");

	inserter_begin(&inserter, store, "stored_scans", scan);
	put_integer(row, topology);
	put_text(row, run_kind_name(run->kind));
	put_text(row, fabric->source);
	put_integer(row, fabric->time_us);
	put_integer(row, fabric->duration_us);
	put_port(row, fabric, fabric->origin);
	put_integer(row, run->topics);
	put_integer(row, fabric->cut_short);
	put_text(row, fabric->shortfall);
	put_integer(row, run->summary.complete);
	put_text(row, ""); /* the verdict, which comes later */
	put_text(row, IBVET_VERSION);
	put_integer_if(row, run->baseline_us, run->baseline_us);
	put_text(row, run->scope);
	put_integer(row, store->fabric);
	put_integer(row, run->service_level);
	put_integer(row, run->plan_tally.cables);
	put_integer(row, run->plan_tally.in_place);
	put_integer(row, run->plan_tally.with_speed);
	put_integer(row, 0); /* what it found fixed and unfixed, which comes later too */
	put_integer(row, 0);
	row_end(row);
	inserter_end(&inserter);
	return scan;
}

static void save_probing(struct store *store, int64_t scan, const struct fabric *fabric,
			 const struct probing *probing)
{
	struct inserter inserter;

	store_execute(store,
		      "INSERT INTO stored_probes VALUES (%lld, %Q, %d, %Q, %lld, %u, %!.17g, %u)",
		      scan, probing->pattern, probing->was_interrupted,
		      route_source_name(probing->routes), probing->routes_time_us,
		      probing->unrouted_endpoints, (double)probing->noise, probing->unjudged);
	inserter_begin(&inserter, store, "stored_probed_links", scan);
	probed_link_rows(probing, fabric, &inserter.row);
	inserter_end(&inserter);
	inserter_begin(&inserter, store, "stored_endpoints", scan);
	endpoint_rows(probing, fabric, &inserter.row);
	inserter_end(&inserter);
	inserter_begin(&inserter, store, "stored_measurements", scan);
	measurement_rows(probing, &inserter.row);
	inserter_end(&inserter);
}

bool store_begin_run(struct store *store, const struct run *run, GError **error)
{
	const struct fabric *fabric = run->fabric;

	store_begin_change(store);
	store->fabric = store_find_fabric(store, fabric);
	if (!store->fabric) {
		store_execute(store, "INSERT INTO stored_fabrics VALUES (NULL)");
		store->fabric = sqlite3_last_insert_rowid(store->handle);
	}
	store_execute(store, "DELETE FROM stored_packet_counters WHERE scan = %lld",
		      store_newest_run(store, store->fabric, run->kind == RUN_PROBE));
	store->scan = save_scan(store, save_topology(store, store->fabric, fabric), run);
	insert_tables(store, scan_tables, store->scan, fabric);
	if (*store->path)
		store_save_tables(store, store->scan, fabric);
	store_save_values(store, store->scan, fabric);
	if (run->probing && !run->probing->is_plan)
		save_probing(store, store->scan, fabric, run->probing);
	return !store->failure || store_check(store, error);
}

static void save_soak(struct store *store, const struct soak_result *soak)
{
	const struct trend_totals *totals = &soak->totals;

	store_execute(store,
		      "INSERT INTO stored_soaks VALUES (%lld, %!.17g, %!.17g, %d, %d, %lld, %u, "
		      "%u, %u, %!.17g)",
		      store->scan, totals->seconds, soak->planned_seconds, soak->cleared,
		      soak->interrupted, (int64_t)totals->errors, totals->watched_links,
		      totals->links_with_errors, totals->clean_links, totals->ber_bound);
}

bool store_end_run(struct store *store, const struct run *run, GError **error)
{
	/* SQLite rolls back by itself when a rule's query meets a full disk. */
	if (sqlite3_get_autocommit(store->handle))
		store_fail(store, "the scan was rolled back; the disk may be full");
	store_execute(
		store,
		"UPDATE stored_scans SET verdict = %Q, fixed = %u, unfixed = %u WHERE id = %lld",
		verdict_name(findings_verdict(run->findings)), run->fixed, run->unfixed,
		store->scan);
	if (run->soak)
		save_soak(store, run->soak);
	store_save_findings(store, run);
	return store_check(store, error);
}
