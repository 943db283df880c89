#include "mad/keys.h"

#include "base/error.h"

#include <string.h>

/* With so few keys, guessing costs a device no more violations than retries would. */
enum {
	MAX_GUESSES = 3
};

struct keys {
	GHashTable *by_guid; /* port GUID to key */
	GHashTable *neighbors; /* "GUID:port" to port GUID */
	uint64_t guesses[MAX_GUESSES];
	unsigned guess_count;
};

struct keys *keys_new(void)
{
	struct keys *keys = g_new0(struct keys, 1);

	keys->by_guid = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	keys->neighbors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return keys;
}

void keys_free(struct keys *keys)
{
	if (!keys)
		return;
	g_hash_table_unref(keys->by_guid);
	g_hash_table_unref(keys->neighbors);
	g_free(keys);
}

static void add_guess(struct keys *keys, uint64_t key)
{
	for (unsigned i = 0; i < keys->guess_count; i++)
		if (keys->guesses[i] == key)
			return;
	if (key && keys->guess_count < MAX_GUESSES)
		keys->guesses[keys->guess_count++] = key;
}

static bool parse_number(const char *text, guint64 *number)
{
	bool hexadecimal = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, 0,
					  G_MAXUINT64, number, NULL);
}

bool keys_set_default(struct keys *keys, const char *text, GError **error)
{
	guint64 key;

	if (!parse_number(text, &key))
		return fail(error, "an M_Key is a 64-bit number, decimal or with 0x");
	add_guess(keys, key);
	return true;
}

static char *neighbor_name(uint64_t guid, uint64_t port)
{
	return g_strdup_printf("%" G_GINT64_MODIFIER "x:%u", guid, (unsigned)port);
}

static void add_key(struct keys *keys, const guint64 *numbers)
{
	g_hash_table_insert(keys->by_guid, g_memdup2(&numbers[0], sizeof(*numbers)),
			    g_memdup2(&numbers[1], sizeof(*numbers)));
	add_guess(keys, numbers[1]);
}

static void add_neighbor(struct keys *keys, const guint64 *numbers)
{
	g_hash_table_insert(keys->neighbors, neighbor_name(numbers[0], numbers[1]),
			    g_memdup2(&numbers[2], sizeof(*numbers)));
}

/* Calls `add` for each line of `count` numbers. */
static bool read_rows(struct keys *keys, const char *text, unsigned count, const char *form,
		      void (*add)(struct keys *, const guint64 *), GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

	for (unsigned line = 0; lines[line]; line++) {
		guint64 numbers[4];
		unsigned found = 0;
		char *rest, *word;

		lines[line][strcspn(lines[line], "#")] = '\0';
		word = strtok_r(lines[line], " \t\r:", &rest);
		if (!word)
			continue;
		for (; word && found < count && parse_number(word, &numbers[found]); found++)
			word = strtok_r(NULL, " \t\r:", &rest);
		if (word || found < count)
			return fail(error, "line %u is not of the form '%s'", line + 1, form);
		add(keys, numbers);
	}
	return true;
}

bool keys_add_guid2mkey(struct keys *keys, const char *text, GError **error)
{
	return read_rows(keys, text, 2, "0xGUID 0xKEY", add_key, error);
}

bool keys_add_neighbors(struct keys *keys, const char *text, GError **error)
{
	return read_rows(keys, text, 4, "0xGUID:PORT 0xGUID:PORT", add_neighbor, error);
}

uint64_t keys_for_port(const struct keys *keys, uint64_t port_guid)
{
	if (!keys)
		return 0;

	const uint64_t *key = g_hash_table_lookup(keys->by_guid, &port_guid);

	return key ? *key : keys->guesses[0];
}

uint64_t keys_for_peer(const struct keys *keys, uint64_t port_guid, unsigned port, unsigned try)
{
	if (!keys || !keys->guess_count)
		return 0;

	g_autofree char *name = neighbor_name(port_guid, port);
	const uint64_t *peer_guid = g_hash_table_lookup(keys->neighbors, name);

	return peer_guid ? keys_for_port(keys, *peer_guid) : keys->guesses[try % keys->guess_count];
}
