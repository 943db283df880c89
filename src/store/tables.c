/*
 * Forwarding tables and P_Keys. Tables are stored as bytes, and each only once, however many scans
 * see it.
 */
#include "store/database.h"

#include "fabric/partitions.h"
#include "fabric/raw.h"
#include "fabric/tables.h"

#include <string.h>

static void bind_bytes(sqlite3_stmt *statement, int parameter, const void *bytes, size_t length)
{
	sqlite3_bind_blob(statement, parameter, length ? bytes : "", (int)length, SQLITE_STATIC);
}

static void run(struct store *store, sqlite3_stmt *statement)
{
	store_step(store, statement);
	sqlite3_reset(statement);
}

static void save_switch(struct store *store, uint32_t node, const struct switch_tables *tables,
			sqlite3_stmt *content, sqlite3_stmt *use)
{
	const struct {
		const void *bytes;
		size_t length;
	} parts[] = {
		{ tables->unicast->data, tables->unicast->len },
		{ tables->unread, sizeof(tables->unread) },
		{ tables->multicast->data,
		  tables->multicast->len * sizeof(struct multicast_entry) },
		{ tables->lane_maps->data, tables->lane_maps->len * sizeof(struct lane_map) },
		{ tables->adaptive.info->data, tables->adaptive.info->len },
		{ tables->adaptive.lid_groups->data, tables->adaptive.lid_groups->len },
		{ tables->adaptive.groups->data,
		  tables->adaptive.groups->len * sizeof(struct port_group) },
		{ tables->path_levels->data, tables->path_levels->len * sizeof(struct path_level) },
	};
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	gsize digest_length = sizeof(digest);

	for (int i = 0; i < (int)G_N_ELEMENTS(parts); i++) {
		g_checksum_update(checksum,
				  (const uint8_t *)label_printf("%zu:", parts[i].length).text, -1);
		g_checksum_update(checksum, parts[i].bytes, (gssize)parts[i].length);
		bind_bytes(content, i + 2, parts[i].bytes, parts[i].length);
	}
	g_checksum_get_digest(checksum, digest, &digest_length);
	bind_bytes(content, 1, digest, sizeof(digest));
	run(store, content);
	sqlite3_bind_int64(use, 1, node);
	sqlite3_bind_int(use, 2, tables->has_multicast);
	sqlite3_bind_int(use, 3, tables->is_adaptive);
	sqlite3_bind_int(use, 4, (int)tables->adaptive.state);
	bind_bytes(use, 5, digest, sizeof(digest));
	run(store, use);
}

static void save_pkeys(struct store *store, int64_t scan, const struct fabric *fabric)
{
	g_autoptr(GArray) memberships = g_array_new(false, false, sizeof(struct membership));
	struct inserter inserter;

	inserter_begin(&inserter, store, "stored_pkeys", scan);
	for_each_port(fabric, port) {
		g_array_set_size(memberships, 0);
		if (port_memberships(fabric, port, memberships) && !memberships->len)
			g_array_append_vals(memberships, &(struct membership){ .port = port }, 1);
		for (guint i = 0; i < memberships->len; i++) {
			put_integer(&inserter.row, port_at(fabric, port)->node);
			put_integer(&inserter.row, port_at(fabric, port)->number);
			put_integer(&inserter.row, membership_at(memberships, i)->partition);
			put_integer(&inserter.row, membership_at(memberships, i)->is_full);
			row_end(&inserter.row);
		}
	}
	inserter_end(&inserter);
}

void store_save_tables(struct store *store, int64_t scan, const struct fabric *fabric)
{
	g_autoptr(sqlite3_stmt) content =
		store_prepare(store, "INSERT OR IGNORE INTO stored_table_contents VALUES "
				     "(NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
	g_autoptr(sqlite3_stmt) use =
		store_prepare(store,
			      "INSERT INTO stored_tables SELECT %lld, ?, id, ?, ?, ? FROM "
			      "stored_table_contents WHERE digest = ?",
			      scan);

	for_each_node(fabric, node)
		if (node_at(fabric, node)->tables && !store->failure)
			save_switch(store, node, node_at(fabric, node)->tables, content, use);
	if (fabric->topics & 1U << TOPIC_PARTITIONS)
		save_pkeys(store, scan, fabric);
}

static bool names_switch(struct store *store, const struct fabric *fabric, int64_t node)
{
	if (node < 0 || node >= fabric->nodes->len || node_at(fabric, node)->type != NODE_SWITCH)
		store_fail(store, "the stored scan is damaged");
	return !store->failure;
}

static void load_records(sqlite3_stmt *rows, int column, GArray *records)
{
	const void *bytes = sqlite3_column_blob(rows, column);

	g_array_append_vals(records, bytes,
			    sqlite3_column_bytes(rows, column) / g_array_get_element_size(records));
}

static void load_bytes(sqlite3_stmt *rows, int column, GByteArray *array)
{
	const void *bytes = sqlite3_column_blob(rows, column);

	g_byte_array_append(array, bytes, sqlite3_column_bytes(rows, column));
}

static void load_switch(sqlite3_stmt *rows, struct switch_tables *tables)
{
	enum {
		HAS_MULTICAST = 1,
		IS_ADAPTIVE,
		UNICAST,
		UNREAD,
		MULTICAST,
		LANE_MAPS,
		PATH_LEVELS,
		ADAPTIVE_INFO,
		LID_GROUPS,
		PORT_GROUPS,
		GROUP_STATE
	};
	const void *unicast = sqlite3_column_blob(rows, UNICAST);

	g_byte_array_append(tables->unicast, unicast,
			    MIN(sqlite3_column_bytes(rows, UNICAST), MAX_UNICAST_LID + 1));
	if (sqlite3_column_bytes(rows, UNREAD) == sizeof(tables->unread))
		memcpy(tables->unread, sqlite3_column_blob(rows, UNREAD), sizeof(tables->unread));
	load_records(rows, MULTICAST, tables->multicast);
	load_records(rows, LANE_MAPS, tables->lane_maps);
	load_records(rows, PATH_LEVELS, tables->path_levels);
	load_bytes(rows, ADAPTIVE_INFO, tables->adaptive.info);
	load_bytes(rows, LID_GROUPS, tables->adaptive.lid_groups);
	load_records(rows, PORT_GROUPS, tables->adaptive.groups);
	tables->adaptive.state =
		(unsigned)sqlite3_column_int(rows, GROUP_STATE) % GROUP_STATE_COUNT;
	tables->has_multicast = sqlite3_column_int(rows, HAS_MULTICAST);
	tables->is_adaptive = sqlite3_column_int(rows, IS_ADAPTIVE);
}

static void load_pkeys(struct store *store, int64_t scan, struct fabric *fabric)
{
	g_autoptr(sqlite3_stmt) rows = store_prepare(
		store,
		"SELECT node, port, pkey | (is_full << 15) FROM stored_pkeys WHERE scan = %lld",
		scan);
	uint32_t previous = NONE;
	unsigned index = 0;

	while (store_step(store, rows)) {
		uint64_t node = sqlite3_column_int64(rows, 0),
			 number = sqlite3_column_int64(rows, 1);
		unsigned key = sqlite3_column_int(rows, 2);

		if (node >= fabric->nodes->len || number > node_at(fabric, node)->port_count) {
			store_fail(store, "the stored scan is damaged");
			return;
		}

		uint32_t port = port_index(fabric, node, number);

		index = port == previous ? index + 2 : 0;
		previous = port;
		if (index % PKEY_BLOCK_SIZE == 0)
			fabric_keep_raw(fabric, port, RAW_PKEYS, index / PKEY_BLOCK_SIZE,
					(uint8_t[PKEY_BLOCK_SIZE]){ 0 }, PKEY_BLOCK_SIZE);

		uint8_t *entry =
			fabric_raw(fabric, port, RAW_PKEYS, (uint16_t)(index / PKEY_BLOCK_SIZE)) +
			index % PKEY_BLOCK_SIZE;

		entry[0] = key >> 8;
		entry[1] = key;
	}
}

void store_load_tables(struct store *store, int64_t scan, struct fabric *fabric)
{
	g_autoptr(sqlite3_stmt) rows =
		store_prepare(store,
			      "SELECT node, has_multicast, adaptive, unicast, unread, multicast, "
			      "lane_maps, path_levels, adaptive_info, lid_groups, port_groups, "
			      "group_state FROM stored_tables t "
			      "JOIN stored_table_contents c ON c.id = t.content WHERE scan = %lld",
			      scan);

	while (store_step(store, rows) &&
	       names_switch(store, fabric, sqlite3_column_int64(rows, 0)))
		load_switch(rows, tables_for(fabric, sqlite3_column_int64(rows, 0)));
	load_pkeys(store, scan, fabric);
}
