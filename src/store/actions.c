#include "store/actions.h"

#include "store/database.h"
#include "store/problems.h"

#include <string.h>

static int64_t insert_action(struct store *store, const struct fabric *fabric, int64_t fabric_id,
			     const struct action *action, const char *result)
{
	const struct node *node = node_of(fabric, action->port);
	uint32_t peer = peer_of(fabric, action->port);

	store_execute(
		store,
		"INSERT INTO stored_actions (fabric, time_us, action, guid, name, port, user, "
		"state_before, result, undo, reason) "
		"VALUES (nullif(%lld, 0), %lld, %Q, %lld, %Q, %d, %Q, %Q, %Q, %Q, %Q)",
		fabric_id, snapshot_time_us(), action->name, node->guid, node->name,
		port_at(fabric, action->port)->number, action->user, action->before, result,
		action->undo, action->reason);

	int64_t number = sqlite3_last_insert_rowid(store->handle);

	if (peer != NONE)
		store_execute(store,
			      "UPDATE stored_actions SET peer_guid = %lld, peer_name = %Q, "
			      "peer_port = %d WHERE id = %lld",
			      node_of(fabric, peer)->guid, node_of(fabric, peer)->name,
			      port_at(fabric, peer)->number, number);
	return number;
}

int64_t store_begin_action(struct store *store, const struct fabric *fabric,
			   const struct action *action, GError **error)
{
	store_begin_change(store);

	int64_t number =
		insert_action(store, fabric, store_find_fabric(store, fabric), action, "started");

	return store_check(store, error) ? number : 0;
}

bool store_note_cleared_links(struct store *store, const struct fabric *fabric, const bool *ports,
			      const char *user, GError **error)
{
	store_begin_change(store);

	g_autoptr(GPtrArray) problems = store_load_problems(store, false);
	g_autofree char *retirement = g_strconcat("cleared by ", user, NULL);
	int64_t fabric_id = store_find_fabric(store, fabric);

	for_each_link(fabric, port)
		if (ports[port])
			insert_action(
				store, fabric, fabric_id,
				&(struct action){
					.name = "clear", .user = user, .before = "", .port = port },
				"done");
	problems_close_repaired(problems, fabric, ports, retirement);
	store_save_problems(store, problems, false, snapshot_time_us());
	return store_check(store, error);
}

void store_note_action(struct store *store, const struct problem *problem, const char *name,
		       const char *user, const char *reason)
{
	const struct finding *finding = problem->finding;
	const struct end *near = finding->ends->len ? finding_end_at(finding, 0) : NULL,
			 *far = finding->ends->len > 1 ? near + 1 : NULL;

	if (near)
		store_execute(store,
			      "INSERT INTO stored_actions (fabric, time_us, action, guid, name, "
			      "port, peer_guid, peer_name, peer_port, user, state_before, result, "
			      "reason) VALUES (%lld, %lld, %Q, %lld, %Q, %u, nullif(%lld, 0), %Q, "
			      "nullif(%u, 0), %Q, %Q, 'done', %Q)",
			      problem->subnet, snapshot_time_us(), name, near->guid, near->name,
			      near->number, far ? far->guid : 0, far ? far->name : NULL,
			      far ? far->number : 0, user, finding->check->name, reason);
}

bool store_end_action(struct store *store, int64_t number, const char *after, const char *result,
		      GError **error)
{
	store_execute(store,
		      "UPDATE stored_actions SET state_after = %Q, result = %Q WHERE id = %lld",
		      after, result, number);
	return store_check(store, error);
}

/* `row` has its GUID, name and port number. */
static void add_peer(struct fabric *peers, sqlite3_stmt *row, uint32_t disabled)
{
	int number = sqlite3_column_int(row, 2);
	const char *name = (const char *)sqlite3_column_text(row, 1);

	if (!name || number < 1 || number > MAX_PORT_NUMBER)
		return;

	uint32_t node =
		fabric_add_node(peers, NODE_ADAPTER, sqlite3_column_int64(row, 0), MAX_PORT_NUMBER);

	node_at(peers, node)->name = fabric_intern(peers, name, strlen(name));
	node_at(peers, node)->description = node_at(peers, node)->name;
	port_at(peers, port_index(peers, node, number))->peer = disabled;
}

struct fabric *store_load_cut_peers(struct store *store, const struct fabric *fabric,
				    GError **error)
{
	g_autoptr(Fabric) peers = fabric_new();

	for_each_port(fabric, port) {
		if (!port_is_disabled(fabric, port))
			continue;

		g_autoptr(sqlite3_stmt) row =
			store_prepare(store,
				      "SELECT peer_guid, peer_name, peer_port FROM stored_actions "
				      "WHERE action = 'disable' AND guid = %lld AND port = %d "
				      "ORDER BY id DESC LIMIT 1",
				      node_of(fabric, port)->guid, port_at(fabric, port)->number);

		if (store_step(store, row))
			add_peer(peers, row, port);
	}
	return store_check(store, error) ? g_steal_pointer(&peers) : NULL;
}

int64_t store_last_action(struct store *store)
{
	return store_integer(store, "SELECT max(id) FROM stored_actions");
}
