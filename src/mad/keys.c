#include "mad/keys.h"

#include "base/error.h"

#include <infiniband/mad.h>
#include <string.h>

/* With so few keys, guessing costs a device no more violations than retries would. */
enum {
	MAX_GUESSES = 3
};

struct keys {
	GHashTable *by_guid[UINT8_MAX + 1]; /* for each class: port GUID to key, or NULL */
	uint64_t defaults[UINT8_MAX + 1]; /* for each class but the SMPs', which has `guesses` */
	GHashTable *neighbors; /* "GUID:port" to port GUID */
	uint64_t guesses[MAX_GUESSES];
	unsigned guess_count;
};

struct keys *keys_new(void)
{
	struct keys *keys = g_new0(struct keys, 1);

	keys->neighbors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return keys;
}

void keys_free(struct keys *keys)
{
	if (!keys)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(keys->by_guid); i++)
		g_clear_pointer(&keys->by_guid[i], g_hash_table_unref);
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

bool keys_set_default(struct keys *keys, uint8_t management_class, const char *text, GError **error)
{
	guint64 key;

	if (!parse_number(text, &key))
		return fail(error, "%s is a 64-bit number, decimal or with 0x",
			    management_class == IB_SMI_DIRECT_CLASS ? "an M_Key" : "a key");
	if (management_class == IB_SMI_DIRECT_CLASS)
		add_guess(keys, key);
	else
		keys->defaults[management_class] = key;
	return true;
}

static char *neighbor_name(uint64_t guid, uint64_t port)
{
	return g_strdup_printf("%" G_GINT64_MODIFIER "x:%u", guid, (unsigned)port);
}

static void add_key(struct keys *keys, uint8_t management_class, const guint64 *numbers)
{
	GHashTable **table = &keys->by_guid[management_class];

	if (!*table)
		*table = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	g_hash_table_insert(*table, g_memdup2(&numbers[0], sizeof(*numbers)),
			    g_memdup2(&numbers[1], sizeof(*numbers)));
	if (management_class == IB_SMI_DIRECT_CLASS)
		add_guess(keys, numbers[1]);
}

static void add_neighbor(struct keys *keys, uint8_t management_class, const guint64 *numbers)
{
	g_hash_table_insert(keys->neighbors, neighbor_name(numbers[0], numbers[1]),
			    g_memdup2(&numbers[2], sizeof(*numbers)));
}

/* Calls `add` for each line of `count` numbers. */
static bool read_rows(struct keys *keys, uint8_t management_class, const char *text, unsigned count,
		      const char *form, void (*add)(struct keys *, uint8_t, const guint64 *),
		      GError **error)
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
		add(keys, management_class, numbers);
	}
	return true;
}

bool keys_add_file(struct keys *keys, uint8_t management_class, const char *text, GError **error)
{
	return read_rows(keys, management_class, text, 2, "0xGUID 0xKEY", add_key, error);
}

bool keys_add_neighbors(struct keys *keys, const char *text, GError **error)
{
	return read_rows(keys, IB_SMI_DIRECT_CLASS, text, 4, "0xGUID:PORT 0xGUID:PORT",
			 add_neighbor, error);
}

static uint64_t listed_or(const GHashTable *table, uint64_t port_guid, uint64_t otherwise)
{
	const uint64_t *key = table ? g_hash_table_lookup((GHashTable *)table, &port_guid) : NULL;

	return key ? *key : otherwise;
}

uint64_t keys_for_class(const struct keys *keys, uint8_t management_class, uint64_t port_guid)
{
	return keys ? listed_or(keys->by_guid[management_class], port_guid,
				keys->defaults[management_class])
		    : 0;
}

uint64_t keys_for_port(const struct keys *keys, uint64_t port_guid)
{
	return keys ? listed_or(keys->by_guid[IB_SMI_DIRECT_CLASS], port_guid, keys->guesses[0])
		    : 0;
}

uint64_t keys_for_peer(const struct keys *keys, uint64_t port_guid, unsigned port, unsigned try)
{
	if (!keys || !keys->guess_count)
		return 0;

	g_autofree char *name = neighbor_name(port_guid, port);
	const uint64_t *peer_guid = g_hash_table_lookup(keys->neighbors, name);

	return peer_guid ? keys_for_port(keys, *peer_guid) : keys->guesses[try % keys->guess_count];
}
