#include "collect/silence.h"

#include <glib.h>

enum {
	PERIOD_GROWTH = 4,
	LONGEST_PERIOD = 64, /* in scans */
};

struct silence {
	GHashTable *records;
};

struct record {
	struct silent_subject subject; /* first, so that it serves as the table's key */
	unsigned period, scans_to_skip;
};

static guint hash_subject(const void *subject)
{
	return g_int64_hash(&((const struct silent_subject *)subject)->port_guid);
}

static gboolean subjects_equal(const void *left, const void *right)
{
	const struct silent_subject *a = left, *b = right;

	return a->port_guid == b->port_guid && a->key == b->key &&
	       a->management_class == b->management_class && a->is_kind == b->is_kind;
}

struct silence *silence_new(void)
{
	struct silence *silence = g_new(struct silence, 1);

	silence->records = g_hash_table_new_full(hash_subject, subjects_equal, g_free, NULL);
	return silence;
}

void silence_free(struct silence *silence)
{
	g_hash_table_unref(silence->records);
	g_free(silence);
}

void silence_note(struct silence *silence, struct silent_subject subject)
{
	if (!silence)
		return;

	struct record *record = g_hash_table_lookup(silence->records, &subject);

	if (record) {
		record->period = MIN(record->period * PERIOD_GROWTH, LONGEST_PERIOD);
		record->scans_to_skip = record->period - 1;
		return;
	}
	record = g_new(struct record, 1);
	*record = (struct record){ subject, .period = 1 };
	g_hash_table_add(silence->records, record);
}

void silence_forget(struct silence *silence, struct silent_subject subject)
{
	if (silence)
		g_hash_table_remove(silence->records, &subject);
}

bool silence_knows(const struct silence *silence, struct silent_subject subject)
{
	return silence && g_hash_table_contains(silence->records, &subject);
}

bool silence_skips(struct silence *silence, struct silent_subject subject)
{
	struct record *record = silence ? g_hash_table_lookup(silence->records, &subject) : NULL;

	if (!record || !record->scans_to_skip)
		return false;
	record->scans_to_skip--;
	return true;
}
