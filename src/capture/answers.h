#pragma once

/*
 * What the devices in a capture said, by device and question. A question that was asked several
 * times gets its outcomes in their order, and then the last answer again.
 */

#include "capture/capture_file.h"

struct answers;

struct answers *answers_load(const char *path, GError **error);
void answers_free(struct answers *answers);
typedef struct answers Answers;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answers, answers_free)

struct capture_facts {
	int64_t start_us, end_us; /* in Unix time */
	int64_t resumed_us; /* the time to which the replay has skipped, or else the start */
	bool is_limited_member;
	bool breaks_off;
};

const struct capture_facts *answers_facts(const struct answers *answers);
/* Whether any device was asked for this. */
bool answers_cover(const struct answers *answers, uint8_t management_class, uint16_t attribute);

/*
 * After a replayed scan, these skip ahead if the capture goes on, and return whether it does. What
 * was not asked again from there on gets its last answer.
 */
bool answers_skip_to_last_scan(struct answers *answers);
/* Not if counters were cleared, since that would hide what they held. */
bool answers_skip_to_last_counts(struct answers *answers);

enum recalled {
	RECALLED_NOTHING, /* that was never asked */
	RECALLED_SILENCE,
	RECALLED_REPLY,
};

/* `lid` is where a GMP is sent. With a reply, this fills `reply` and the time that it took. */
enum recalled answers_recall(struct answers *answers, const uint8_t *request, uint16_t lid,
			     uint8_t *reply, int64_t *took_us);
