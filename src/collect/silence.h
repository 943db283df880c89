#pragma once

/*
 * What was silent in earlier scans of this process. It is asked again in the next scan, then in
 * the 4th and the 16th after that, and from then on in every 64th.
 */

#include <stdbool.h>
#include <stdint.h>

struct silent_subject {
	uint64_t port_guid, key;
	uint8_t management_class;
	bool is_kind; /* it stands for all devices like this one */
};

struct silence *silence_new(void);
void silence_free(struct silence *silence);

/* Below, `silence` may be NULL, which remembers nothing. */
void silence_note(struct silence *silence, struct silent_subject subject);
void silence_forget(struct silence *silence, struct silent_subject subject);
bool silence_knows(const struct silence *silence, struct silent_subject subject);
/* Whether to leave it out of this scan. Call it once in each. */
bool silence_skips(struct silence *silence, struct silent_subject subject);
