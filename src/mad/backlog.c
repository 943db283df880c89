#include "mad/backlog.h"

enum {
	WORD_BITS = 64
};

/* Entry 0 is never used, so that 0 ends a list. */
struct backlog_entry {
	struct query query;
	uint32_t next;
};

static struct backlog_entry *entry_at(const struct backlog *backlog, uint32_t entry)
{
	return &g_array_index(backlog->entries, struct backlog_entry, entry);
}

void backlog_init(struct backlog *backlog, unsigned device_window)
{
	*backlog = (struct backlog){
		.devices = g_array_new(false, true, sizeof(struct device)),
		.entries = g_array_new(false, true, sizeof(struct backlog_entry)),
		.ready = g_array_new(false, true, sizeof(uint64_t)),
		.device_window = device_window,
	};
	g_array_set_size(backlog->entries, 1);
}

void backlog_destroy(struct backlog *backlog)
{
	g_array_unref(backlog->devices);
	g_array_unref(backlog->entries);
	g_array_unref(backlog->ready);
}

static void update_ready(struct backlog *backlog, uint32_t index)
{
	const struct device *device = backlog_device(backlog, index);
	uint64_t *word = &g_array_index(backlog->ready, uint64_t, index / WORD_BITS);
	uint64_t bit = UINT64_C(1) << index % WORD_BITS;

	if (device->head && device->in_flight < backlog->device_window) {
		*word |= bit;
		backlog->first_ready_word = MIN(backlog->first_ready_word, index / WORD_BITS);
	} else {
		*word &= ~bit;
	}
}

void backlog_push(struct backlog *backlog, const struct query *query, bool at_head)
{
	uint32_t entry = backlog->free_entry;

	if (entry) {
		backlog->free_entry = entry_at(backlog, entry)->next;
	} else {
		entry = backlog->entries->len;
		g_array_set_size(backlog->entries, entry + 1);
	}
	*entry_at(backlog, entry) = (struct backlog_entry){ .query = *query };

	if (query->device >= backlog->devices->len) {
		g_array_set_size(backlog->devices, query->device + 1);
		g_array_set_size(backlog->ready, query->device / WORD_BITS + 1);
	}

	struct device *device = backlog_device(backlog, query->device);

	if (!device->head) {
		device->head = device->tail = entry;
	} else if (at_head) {
		entry_at(backlog, entry)->next = device->head;
		device->head = entry;
	} else {
		entry_at(backlog, device->tail)->next = entry;
		device->tail = entry;
	}
	update_ready(backlog, query->device);
}

bool backlog_pop(struct backlog *backlog, struct query *query)
{
	for (; backlog->first_ready_word < backlog->ready->len; backlog->first_ready_word++) {
		uint64_t word = g_array_index(backlog->ready, uint64_t, backlog->first_ready_word);

		if (!word)
			continue;

		uint32_t index = backlog->first_ready_word * WORD_BITS + __builtin_ctzll(word);
		struct device *device = backlog_device(backlog, index);
		uint32_t entry = device->head;

		*query = entry_at(backlog, entry)->query;
		device->head = entry_at(backlog, entry)->next;
		entry_at(backlog, entry)->next = backlog->free_entry;
		backlog->free_entry = entry;
		update_ready(backlog, index);
		return true;
	}
	return false;
}

void backlog_clear(struct backlog *backlog)
{
	g_array_set_size(backlog->entries, 1);
	backlog->free_entry = 0;
	for (uint32_t index = 0; index < backlog->devices->len; index++) {
		struct device *device = backlog_device(backlog, index);

		*device = (struct device){ .in_flight = device->in_flight };
		update_ready(backlog, index);
	}
}

void backlog_count_flight(struct backlog *backlog, uint32_t device, int change)
{
	backlog_device(backlog, device)->in_flight += change;
	update_ready(backlog, device);
}
