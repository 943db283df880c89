/* Requests in flight: round trips, timeouts and retries, as the kernel's MAD layer keeps them. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

#include "mad.h"

TAILQ_HEAD(flight_list, flight);

/* The flights of one descriptor. Both lists are in order of due time. */
struct mailbox {
	struct flight_list awaited;
	struct flight_list arriving;
};

void wire_open(struct mailbox *mailbox);
void wire_close(struct mailbox *mailbox);

/* Returns false when too many are in flight. */
bool wire_request(struct mailbox *mailbox, const struct packet *request);

/* Takes ibsim's reply to a request, or its word that the request was dropped. */
void wire_answered(const struct packet *reply);

/* Takes a request from another program. */
void wire_deliver(struct mailbox *mailbox, const struct packet *request);

/*
 * Brings a mailbox up to date and returns when it next needs attention; a packet can be taken if
 * that is not after `time`. Sets `listen` if a packet from ibsim could make it sooner.
 */
uint64_t wire_advance(struct mailbox *mailbox, uint64_t time, bool *listen);
const struct packet *wire_peek(const struct mailbox *mailbox);
void wire_take(struct mailbox *mailbox);
