#include "import/draft.h"

#include "base/error.h"
#include "fabric/partitions.h"
#include "fabric/raw.h"
#include "fabric/tables.h"
#include "fabric/values.h"

#include <string.h>

enum {
	MAX_NODES = 1 << 18, /* four times what a subnet can address */
	MAX_PORTS = 1500000, /* a full subnet in three tiers of four planes has 1.2 million */
};

static void port_clear(void *element)
{
	struct draft_port *port = element;

	g_free(port->counters);
	g_free(port->rises);
	g_free(port->manager);
	g_clear_pointer(&port->pkeys, g_byte_array_unref);
}

static void node_free(void *node)
{
	g_array_unref(((struct draft_node *)node)->ports);
	g_free(((struct draft_node *)node)->adaptive_info);
	g_free(node);
}

struct draft *draft_new(const char *path)
{
	struct draft draft = { .path = path,
			       .nodes = g_ptr_array_new_with_free_func(node_free),
			       .by_id =
				       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
			       .values = g_array_new(false, false, sizeof(struct draft_value)),
			       .strings = g_string_chunk_new(1 << 16) };

	return g_memdup2(&draft, sizeof(draft));
}

void draft_free(struct draft *draft)
{
	g_ptr_array_unref(draft->nodes);
	g_hash_table_unref(draft->by_id);
	g_array_unref(draft->values);
	g_string_chunk_free(draft->strings);
	g_free(draft->shortfall);
	g_free(draft);
}

bool draft_fail(const struct draft *draft, unsigned line, GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *cause = g_strdup_vprintf(format, args);
	va_end(args);
	return fail(error, "%s:%u: %s", draft->path, line, cause);
}

void draft_note_shortfall(struct draft *draft, unsigned line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *cause = g_strdup_vprintf(format, args);
	va_end(args);
	if (!draft->shortfall)
		draft->shortfall = g_strdup_printf("%s:%u: %s", draft->path, line, cause);
}

struct draft_node *draft_find(const struct draft *draft, const char *id)
{
	g_autofree char *key = g_ascii_strdown(id, -1);

	return g_hash_table_lookup(draft->by_id, key);
}

struct draft_node *draft_node(struct draft *draft, const char *id, unsigned line)
{
	struct draft_node *node = draft_find(draft, id);

	if (node)
		return node;
	node = g_new0(struct draft_node, 1);
	node->facts = (struct node){ .type = NODE_ADAPTER, .description = "" };
	node->ports = g_array_new(false, true, sizeof(struct draft_port));
	g_array_set_clear_func(node->ports, port_clear);
	node->line = line;
	node->index = draft->nodes->len;
	g_ptr_array_add(draft->nodes, node);
	g_hash_table_insert(draft->by_id, g_ascii_strdown(id, -1), node);
	return node;
}

struct draft_node *draft_adapter(struct draft *draft, uint64_t port_guid, unsigned number,
				 const char *description, unsigned line)
{
	/* Its ports have one description, and GUIDs that count up with their numbers. */
	g_autofree char *id =
		g_strdup_printf("%s %s", guid_label(port_guid - number).text, description);
	/* The planes of one port share a GUID. */
	g_autofree char *port_id = g_strconcat("port ", guid_label(port_guid).text, NULL);
	struct draft_node *node = draft_find(draft, port_id) ?: draft_node(draft, id, line);

	g_hash_table_insert(draft->by_id, g_steal_pointer(&port_id), node);
	if (!node->facts.guid || port_guid < node->facts.guid)
		node->facts.guid = port_guid;
	node->facts.description = draft_text(draft, description);
	return node;
}

const char *draft_text(struct draft *draft, const char *text)
{
	return g_string_chunk_insert_const(draft->strings, text);
}

struct draft_port *draft_port(struct draft_node *node, unsigned number)
{
	if (number > MAX_PORT_NUMBER)
		return NULL;
	if (number >= node->ports->len)
		g_array_set_size(node->ports, number + 1);
	return &g_array_index(node->ports, struct draft_port, number);
}

static bool plug(struct draft *draft, struct draft_node *node, unsigned number,
		 struct draft_node *peer, unsigned peer_number, unsigned line, GError **error)
{
	struct draft_port *port = number ? draft_port(node, number) : NULL;

	if (!port || (node->facts.port_count && number > node->facts.port_count))
		return draft_fail(draft, line, error, "%s has no port %u",
				  guid_label(node->facts.guid).text, number);
	if (port->peer && (port->peer != peer || port->peer_number != peer_number))
		return draft_fail(draft, line, error,
				  "port %u of %s leads elsewhere on line %u; does the file hold "
				  "two dumps, or the fabric two nodes with one GUID?",
				  number, guid_label(node->facts.guid).text, port->line);
	if (!port->peer)
		port->line = line;
	port->peer = peer;
	port->peer_number = peer_number;
	if (!port->facts.physical_state)
		port->facts.physical_state = PHYSICAL_LINK_UP;
	return true;
}

bool ports_are_within_limit(const char *path, size_t count, GError **error)
{
	return count <= MAX_PORTS ||
	       fail(error, "%s has more ports than the limit of %u", path, MAX_PORTS);
}

bool draft_admit(struct draft *draft, struct draft_node *node, GError **error)
{
	unsigned count =
		MAX(MAX(node->facts.port_count + 1U, node->ports->len), node->counted_ports);

	draft->port_total += count - node->counted_ports;
	node->counted_ports = count;
	if (draft->nodes->len > MAX_NODES)
		return fail(error, "%s has more nodes than the limit of %u", draft->path,
			    MAX_NODES);
	return ports_are_within_limit(draft->path, draft->port_total, error);
}

bool draft_link(struct draft *draft, struct draft_node *a, unsigned a_port, struct draft_node *b,
		unsigned b_port, unsigned line, GError **error)
{
	if (!plug(draft, a, a_port, b, b_port, line, error) ||
	    !plug(draft, b, b_port, a, a_port, line, error))
		return false;
	draft_port(a, a_port)->is_listed = true;
	return draft_admit(draft, a, error) && draft_admit(draft, b, error);
}

void draft_expect_both_ends(struct draft *draft)
{
	for (guint i = 0; i < draft->nodes->len; i++) {
		struct draft_node *node = draft->nodes->pdata[i];

		for (unsigned number = 1; number < node->ports->len; number++) {
			const struct draft_port *port = draft_port(node, number);

			if (port->peer && !port->is_listed)
				draft_note_shortfall(draft, port->line,
						     "the file seems cut short: it lacks this "
						     "link's line from the other end");
		}
	}
}

void draft_expect_all_described(struct draft *draft)
{
	const struct draft_node *first = NULL;
	unsigned count = 0;

	for (guint i = draft->nodes->len; i--;)
		if (!((struct draft_node *)draft->nodes->pdata[i])->is_described && ++count)
			first = draft->nodes->pdata[i];
	if (first)
		draft_note_shortfall(draft, first->line,
				     "the file seems cut short: it lacks the records of %s node%s, "
				     "the first named here",
				     count_label(count).text, plural_s(count));
}

static const char *intern(struct fabric *fabric, const char *text)
{
	return text ? fabric_intern(fabric, text, strlen(text)) : NULL;
}

static void build_node(struct fabric *fabric, const struct draft_node *draft)
{
	unsigned port_count = MAX(MAX(draft->facts.port_count + 1U, draft->ports->len), 2) - 1;
	struct node *node =
		node_at(fabric, fabric_add_node(fabric, draft->facts.type, 0, port_count));
	uint32_t first_port = node->first_port;

	*node = draft->facts;
	node->first_port = first_port;
	node->port_count = port_count;
	node->description = intern(fabric, node->description);
	node->name = intern(fabric, node->name);
	node->firmware = intern(fabric, node->firmware);
	node->psid = intern(fabric, node->psid);
	if (!draft->adaptive_info)
		return;

	struct switch_tables *tables = tables_for(fabric, draft->index);

	g_byte_array_append(tables->adaptive.info, draft->adaptive_info, ADAPTIVE_INFO_SIZE);
	tables->is_adaptive = adaptive_setting(&tables->adaptive, SETTING_ENABLED) > 0;
}

static void build_pkeys(struct fabric *fabric, uint32_t port, const GByteArray *pkeys)
{
	for (guint at = 0; at < pkeys->len; at += PKEY_BLOCK_SIZE) {
		uint8_t block[PKEY_BLOCK_SIZE] = { 0 };

		memcpy(block, pkeys->data + at, MIN(pkeys->len - at, sizeof(block)));
		fabric_keep_raw(fabric, port, RAW_PKEYS, at / PKEY_BLOCK_SIZE, block,
				sizeof(block));
	}
}

static void build_counters(struct fabric *fabric, uint32_t port, const struct draft_port *draft,
			   bool before_rises)
{
	struct counters *counters = fabric_counters_for(fabric, port);

	*counters = *draft->counters;
	counters->time_us = fabric->time_us;
	for_each_counter(counter, draft->rises ? COUNTER_COUNT : 0) {
		/* The file does not say whether its counts are from before or after the rise. */
		counters->value[counter] =
			MAX(counters->value[counter], draft->rises->value[counter]);
		if (before_rises && draft->rises->value[counter]) {
			counters->value[counter] -= draft->rises->value[counter];
			counters->saturated &= ~COUNTER_BIT(counter);
		}
	}
}

static void build_port(struct fabric *fabric, const struct draft_node *node, unsigned number,
		       bool before_rises)
{
	const struct draft_port *draft = &g_array_index(node->ports, struct draft_port, number);
	uint32_t index = port_index(fabric, node->index, number);
	struct port *port = port_at(fabric, index);

	*port = draft->facts;
	port->node = node->index;
	port->number = number;
	port->counters = NONE;
	port->peer =
		draft->peer ? port_index(fabric, draft->peer->index, draft->peer_number) : NONE;
	if (draft->counters)
		build_counters(fabric, index, draft, before_rises);
	if (draft->pkeys)
		build_pkeys(fabric, index, draft->pkeys);
	if (draft->manager) {
		g_array_append_vals(fabric->managers, draft->manager, 1);
		manager_at(fabric, fabric->managers->len - 1)->port = index;
	}
	if (draft->has_silent_peer && !draft->peer)
		fabric_add_incident(
			fabric, (struct incident){ .kind = INCIDENT_SILENT_PEER, .port = index });
}

/* Values go on a finished snapshot. The one format that has these knows its nodes by GUID. */
static void add_values(struct fabric *fabric, const struct draft *draft)
{
	g_autoptr(GHashTable) indices = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (uint32_t node = 0; draft->values->len && node < fabric->nodes->len; node++)
		g_hash_table_insert(indices, &node_at(fabric, node)->guid, GUINT_TO_POINTER(node));
	for (guint i = 0; i < draft->values->len; i++) {
		struct draft_value each = g_array_index(draft->values, struct draft_value, i);
		void *node;

		if (!g_hash_table_lookup_extended(indices, &each.node->facts.guid, NULL, &node) ||
		    each.number > node_at(fabric, GPOINTER_TO_UINT(node))->port_count)
			continue;
		if (each.value.type == CELL_TEXT)
			each.value.text = intern(fabric, each.value.text);
		fabric_set_value(fabric, port_index(fabric, GPOINTER_TO_UINT(node), each.number),
				 each.value);
	}
}

struct fabric *draft_build(const struct draft *draft, bool before_rises)
{
	struct fabric *fabric = fabric_new();

	fabric->source = intern(fabric, draft->path);
	fabric->shortfall = intern(fabric, draft->shortfall);
	fabric->cut_short = draft->shortfall != NULL;
	fabric->topics = draft->topics;
	fabric->time_us =
		draft->time_us - (before_rises ? (int64_t)(draft->rise_seconds * 1e6) : 0);
	for (guint i = 0; i < draft->nodes->len; i++)
		build_node(fabric, draft->nodes->pdata[i]);
	for (guint i = 0; i < draft->nodes->len; i++) {
		const struct draft_node *node = draft->nodes->pdata[i];

		for (unsigned number = 0; number < node->ports->len; number++)
			build_port(fabric, node, number, before_rises);
	}
	if (draft->origin &&
	    draft->origin_port <= node_at(fabric, draft->origin->index)->port_count &&
	    (draft->origin_port || draft->origin->facts.type == NODE_SWITCH))
		fabric->origin = end_port_of(
			fabric, port_index(fabric, draft->origin->index, draft->origin_port));
	fabric_finish(fabric);
	add_values(fabric, draft);
	return fabric;
}
