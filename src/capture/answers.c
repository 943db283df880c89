#include "capture/answers.h"

#include "base/error.h"
#include "capture/places.h"

#include <infiniband/mad.h>
#include <stdlib.h>
#include <string.h>

enum {
	FIRST_ROOM = 1024,
	/* With these many tries, the share that was lost says what further ones would meet. */
	TRIES_FOR_A_RATE = 16,
	TRIES_FOR_SILENCE = 3,
};

struct exchange {
	uint8_t request[PACKET_SIZE], reply[PACKET_SIZE];
	int64_t sent_us, took_us;
	uint16_t lid;
	bool has_reply;
};

struct entry {
	uint64_t key;
	uint32_t exchange;
	uint32_t times_asked; /* in the first entry of a key */
};

struct answers {
	struct capture_facts facts;
	struct exchange *exchanges;
	size_t count, room;
	struct entry *entries; /* sorted by key, and then by time */
	size_t entry_count;
	GHashTable *awaited; /* a transaction ID to 1 + the index of its exchange */
	GHashTable *covered; /* classes and attributes */
	struct places *places;
};

static void *kind_key(uint8_t management_class, uint16_t attribute)
{
	return GUINT_TO_POINTER((unsigned)management_class << 16 | attribute);
}

static bool make_room(struct answers *answers, GError **error)
{
	size_t room = MAX(answers->room + answers->room / 2, FIRST_ROOM);
	struct exchange *exchanges = g_try_renew(struct exchange, answers->exchanges, room);
	struct entry *entries = g_try_renew(struct entry, answers->entries, QUESTION_KEYS * room);

	answers->exchanges = exchanges ?: answers->exchanges;
	answers->entries = entries ?: answers->entries;
	if (!exchanges || !entries)
		return fail(error, "there is not enough memory to replay the capture");
	answers->room = room;
	return true;
}

static bool take_mad(void *context, const struct captured_mad *mad, GError **error)
{
	struct answers *answers = context;
	void *transaction = GUINT_TO_POINTER(big_endian_at(mad->bytes + MAD_TRANSACTION + 4, 4));
	size_t awaited = GPOINTER_TO_SIZE(g_hash_table_lookup(answers->awaited, transaction));

	if (answers->count == answers->room && !make_room(answers, error))
		return false;
	answers->facts.start_us = answers->facts.start_us ?: mad->time_us;
	answers->facts.end_us = MAX(answers->facts.start_us, mad->time_us);
	if (mad->bytes[MAD_METHOD] == IB_MAD_METHOD_GET) {
		struct exchange *exchange = &answers->exchanges[answers->count++];

		*exchange = (struct exchange){ .sent_us = mad->time_us, .lid = mad->remote_lid };
		memcpy(exchange->request, mad->bytes, PACKET_SIZE);
		g_hash_table_insert(answers->awaited, transaction,
				    GSIZE_TO_POINTER(answers->count));
		g_hash_table_add(answers->covered,
				 kind_key(mad->bytes[MAD_CLASS], attribute_of(mad->bytes)));
		answers->facts.is_limited_member |= mad->is_limited_member;
	} else if (awaited && mad->bytes[MAD_METHOD] & METHOD_IS_REPLY) {
		struct exchange *exchange = &answers->exchanges[awaited - 1];

		memcpy(exchange->reply, mad->bytes, PACKET_SIZE);
		exchange->took_us = MAX(mad->time_us - exchange->sent_us, 0);
		exchange->has_reply = true;
		g_hash_table_remove(answers->awaited, transaction);
	}
	return true;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return COMPARE(a->key, b->key) ?: COMPARE(a->exchange, b->exchange);
}

/* A MAD that was lost says nothing of the device, nor of a link behind a lossy one. */
static void index_exchange(struct answers *answers, size_t index)
{
	const struct exchange *exchange = &answers->exchanges[index];
	struct question question =
		places_question(answers->places, exchange->request, exchange->lid);

	if (!exchange->has_reply)
		question.keys[BY_DEVICE] = 0;
	if (!exchange->has_reply && places_pass_lossy_link(answers->places, exchange->request))
		question.keys[BY_LAST_LINK] = 0;
	for (unsigned level = 0; level < QUESTION_KEYS; level++)
		if (question.keys[level])
			answers->entries[answers->entry_count++] =
				(struct entry){ question.keys[level], index, 0 };
}

static void index_exchanges(struct answers *answers)
{
	for (size_t i = 0; i < answers->count; i++)
		if (answers->exchanges[i].has_reply)
			places_learn(answers->places, answers->exchanges[i].request,
				     answers->exchanges[i].reply);
	for (size_t i = 0; i < answers->count; i++)
		if (!answers->exchanges[i].has_reply)
			places_note_loss(answers->places, answers->exchanges[i].request);
	for (size_t i = 0; i < answers->count; i++)
		index_exchange(answers, i);
	if (answers->entry_count)
		qsort(answers->entries, answers->entry_count, sizeof(struct entry),
		      compare_entries);
}

struct answers *answers_load(const char *path, GError **error)
{
	g_autoptr(Answers) answers = g_new0(struct answers, 1);

	answers->awaited = g_hash_table_new(NULL, NULL);
	answers->covered = g_hash_table_new(NULL, NULL);
	answers->places = places_new();
	if (!capture_read(path, take_mad, answers, &answers->facts.breaks_off, error))
		return NULL;
	index_exchanges(answers);
	if (places_have_origin(answers->places))
		return g_steal_pointer(&answers);
	fail(error, "%s holds no discovery of a fabric; make one with 'ibvet scan --record FILE'",
	     path);
	return NULL;
}

void answers_free(struct answers *answers)
{
	g_free(answers->exchanges);
	g_free(answers->entries);
	g_hash_table_unref(answers->awaited);
	g_hash_table_unref(answers->covered);
	places_free(answers->places);
	g_free(answers);
}

const struct capture_facts *answers_facts(const struct answers *answers)
{
	return &answers->facts;
}

bool answers_cover(const struct answers *answers, uint8_t management_class, uint16_t attribute)
{
	return g_hash_table_contains(answers->covered, kind_key(management_class, attribute));
}

/* The index of the first entry that has this key or a higher one. */
static size_t first_from(const struct answers *answers, uint64_t key)
{
	size_t low = 0, high = answers->entry_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (answers->entries[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The next outcome under this key, or NULL if it has nothing more to say. */
static const struct exchange *next_outcome(struct answers *answers, uint64_t key, bool needs_rate)
{
	struct entry *entries = &answers->entries[first_from(answers, key)];
	size_t count = key ? &answers->entries[first_from(answers, key + 1)] - entries : 0;

	if (!count)
		return NULL;

	size_t turn = entries->times_asked++;
	const struct exchange *outcome = &answers->exchanges[entries[turn % count].exchange];

	if (turn < count || (count >= TRIES_FOR_A_RATE && !outcome->has_reply))
		return outcome;
	if (needs_rate && count < TRIES_FOR_A_RATE)
		return NULL;
	for (size_t i = count; i--;)
		if (answers->exchanges[entries[i].exchange].has_reply)
			return &answers->exchanges[entries[i].exchange];
	return count >= TRIES_FOR_SILENCE ? outcome : NULL;
}

enum recalled answers_recall(struct answers *answers, const uint8_t *request, uint16_t lid,
			     uint8_t *reply, int64_t *took_us)
{
	struct question question = places_question(answers->places, request, lid);
	bool was_asked = false;

	for (unsigned level = 0; level < QUESTION_KEYS; level++) {
		/* A few answers by one route must not hide what the link lost by another. */
		bool needs_rate =
			level == BY_ROUTE && question.keys[BY_LAST_LINK] && asks_node_info(request);
		const struct exchange *outcome =
			next_outcome(answers, question.keys[level], needs_rate);
		size_t first = first_from(answers, question.keys[level]);

		was_asked |= first < answers->entry_count &&
			     answers->entries[first].key == question.keys[level];
		if (!outcome)
			continue;
		if (!outcome->has_reply)
			return RECALLED_SILENCE;
		memcpy(reply, outcome->reply, PACKET_SIZE);
		memcpy(reply + MAD_TRANSACTION, request + MAD_TRANSACTION, 8);
		if (level == BY_DEVICE)
			places_adapt_reply(&question, request, reply);
		*took_us = outcome->took_us;
		return RECALLED_REPLY;
	}
	return was_asked ? RECALLED_SILENCE : RECALLED_NOTHING;
}
