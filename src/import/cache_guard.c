/*
 * The library indexes arrays with port numbers from the file, unchecked, never stops counting the
 * LIDs of a large LMC, and keeps pointers to the ports that it frees because no node lists them.
 * The layout is that of its ibnetdisc_cache.c.
 */
#include "import/cache_guard.h"

#include <glib.h>
#include <string.h>

enum {
	HEADER_BYTES = 28,
	HEADER_NODE_COUNT = 8,
	HEADER_PORT_COUNT = 12,
	NODE_BYTES = 207, /* the last of them counts the keys that follow */
	NODE_GUID = 68,
	NODE_PORT_COUNT = 77,
	KEY_BYTES = 9, /* a port's GUID and number */
	PORT_BYTES = 95, /* it starts with its key */
	PORT_LMC = 12,
	PORT_NODE_GUID = 77,
	MAX_LMC = 7,
};

static uint32_t count_at(const uint8_t *bytes)
{
	uint32_t count;

	memcpy(&count, bytes, sizeof(count));
	return GUINT32_FROM_LE(count);
}

/* Enters the node as the owner of each port that it lists. */
static bool claim_ports(GHashTable *owners, const uint8_t *node)
{
	int previous = -1;

	for (size_t i = 0; i < node[NODE_BYTES - 1]; i++) {
		const uint8_t *key = node + NODE_BYTES + i * KEY_BYTES;
		int number = key[KEY_BYTES - 1];

		if (number <= previous || number > node[NODE_PORT_COUNT] ||
		    !g_hash_table_insert(owners, g_bytes_new_static(key, KEY_BYTES), (void *)node))
			return false;
		previous = number;
	}
	return true;
}

static bool take_port(GHashTable *owners, const uint8_t *port)
{
	g_autoptr(GBytes) key = g_bytes_new_static(port, KEY_BYTES);
	const uint8_t *node = g_hash_table_lookup(owners, key);

	return node && !memcmp(node + NODE_GUID, port + PORT_NODE_GUID, sizeof(uint64_t)) &&
	       g_hash_table_remove(owners, key);
}

bool cache_is_safe(const uint8_t *bytes, size_t length)
{
	g_autoptr(GHashTable) owners = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							     (GDestroyNotify)g_bytes_unref, NULL);
	size_t at = HEADER_BYTES;

	if (length < HEADER_BYTES)
		return false;
	for (uint32_t nodes = count_at(bytes + HEADER_NODE_COUNT); nodes; nodes--) {
		const uint8_t *node = bytes + at;

		at += NODE_BYTES;
		if (at > length)
			return false;
		at += (size_t)KEY_BYTES * node[NODE_BYTES - 1];
		if (at > length || !claim_ports(owners, node))
			return false;
	}
	if (at + (size_t)PORT_BYTES * count_at(bytes + HEADER_PORT_COUNT) != length)
		return false;
	for (; at < length; at += PORT_BYTES)
		if (bytes[at + PORT_LMC] > MAX_LMC || !take_port(owners, bytes + at))
			return false;
	return !g_hash_table_size(owners);
}
