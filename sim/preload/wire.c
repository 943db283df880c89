#include "wire.h"

#include <errno.h>
#include <string.h>

#include "agent.h"
#include "clock.h"
#include "ibsim.h"
#include "replay.h"
#include "tally.h"

enum {
	MAX_FLIGHTS = 16384
};

/* An SMP this long overdue sits in no buffer, so it does not count as in flight. */
#define OVERDUE (5 * MILLISECOND)

struct flight {
	TAILQ_ENTRY(flight) link, smp_link;
	struct flight_list *list;
	struct mailbox *mailbox;
	uint64_t sent, due;
	uint32_t retries_left;
	bool is_lost, holds_smp_buffer;
	struct packet request, reply;
};

/* A flight's index travels in its transaction ID, so a reply needs no search. */
static struct flight flights[MAX_FLIGHTS];
static unsigned flights_touched, in_flight, smps_in_flight;
static struct flight_list spare = TAILQ_HEAD_INITIALIZER(spare);
static struct flight_list smps_by_age = TAILQ_HEAD_INITIALIZER(smps_by_age);

static void unlist(struct flight *flight)
{
	if (flight->list)
		TAILQ_REMOVE(flight->list, flight, link);
	flight->list = NULL;
}

/* Flights come due in nearly the order they were sent, so the search from the end is short. */
static void schedule(struct flight *flight, struct flight_list *list, uint64_t due)
{
	unlist(flight);
	flight->list = list;
	flight->due = due;

	struct flight *before = TAILQ_LAST(list, flight_list);

	while (before && before->due > due)
		before = TAILQ_PREV(before, flight_list, link);
	if (before)
		TAILQ_INSERT_AFTER(list, before, flight, link);
	else
		TAILQ_INSERT_HEAD(list, flight, link);
}

static void release_smp_buffer(struct flight *flight)
{
	if (!flight->holds_smp_buffer)
		return;
	TAILQ_REMOVE(&smps_by_age, flight, smp_link);
	flight->holds_smp_buffer = false;
	smps_in_flight--;
}

static void hold_smp_buffer(struct flight *flight)
{
	struct flight *oldest;

	while ((oldest = TAILQ_FIRST(&smps_by_age)) &&
	       oldest->sent + run->round_trip + OVERDUE < flight->sent)
		release_smp_buffer(oldest);
	TAILQ_INSERT_TAIL(&smps_by_age, flight, smp_link);
	flight->holds_smp_buffer = true;
	smps_in_flight++;
}

static struct flight *new_flight(struct mailbox *mailbox)
{
	struct flight *flight = TAILQ_FIRST(&spare);

	if (!flight && flights_touched == MAX_FLIGHTS)
		return NULL;
	if (!flight)
		flight = &flights[flights_touched++];
	unlist(flight);
	flight->mailbox = mailbox;
	in_flight++;
	return flight;
}

static void free_flight(struct flight *flight)
{
	release_smp_buffer(flight);
	schedule(flight, &spare, 0);
	in_flight--;
}

static void lose(struct flight *flight)
{
	if (!flight->is_lost)
		tally_loss();
	flight->is_lost = true;
	release_smp_buffer(flight);
}

static void send_try(struct flight *flight, bool doomed)
{
	uint64_t timeout = flight->request.header.timeout_ms * MILLISECOND;

	flight->is_lost = false;
	schedule(flight, &flight->mailbox->awaited, flight->sent + run->round_trip + timeout);
	if (doomed || !(replay_is_on() ? agent_replay(&flight->request, &flight->reply)
				       : agent_ask(&flight->request, flight - flights)))
		lose(flight);
	else if (replay_is_on())
		schedule(flight, &flight->mailbox->arriving, flight->sent + run->round_trip);
}

/* The kernel hands a request that timed out back with its MAD header only. */
static void time_out(struct flight *flight)
{
	flight->reply = flight->request;
	flight->reply.header.status = ETIMEDOUT;
	flight->reply.header.length = sizeof(flight->reply.header) + MAD_HEADER_SIZE;
	schedule(flight, &flight->mailbox->arriving, flight->due);
}

static void expire(struct mailbox *mailbox, uint64_t time)
{
	struct flight *flight;

	while ((flight = TAILQ_FIRST(&mailbox->awaited)) && flight->due <= time) {
		lose(flight);
		if (!flight->retries_left) {
			time_out(flight);
			continue;
		}
		flight->retries_left--;
		flight->sent = time;
		send_try(flight, false);
	}
}

void wire_open(struct mailbox *mailbox)
{
	TAILQ_INIT(&mailbox->awaited);
	TAILQ_INIT(&mailbox->arriving);
}

void wire_close(struct mailbox *mailbox)
{
	while (!TAILQ_EMPTY(&mailbox->awaited))
		free_flight(TAILQ_FIRST(&mailbox->awaited));
	while (!TAILQ_EMPTY(&mailbox->arriving))
		wire_take(mailbox);
}

bool wire_request(struct mailbox *mailbox, const struct packet *request)
{
	struct flight *flight = new_flight(mailbox);

	if (!flight)
		return false;
	flight->request = *request;
	flight->retries_left = request->header.retries;
	flight->sent = now();
	if (is_smp(request))
		hold_smp_buffer(flight);
	send_try(flight, tally_request(request, in_flight, smps_in_flight) == run->mad_to_lose);
	if (!request->header.timeout_ms)
		free_flight(flight); /* the kernel expects no reply, and drops one that comes */
	return true;
}

void wire_answered(const struct packet *reply)
{
	uint64_t tag = get_be(reply->mad + MAD_TID_TAG, 2);

	if (tag >= flights_touched)
		return;

	struct flight *flight = &flights[tag];

	if (flight->list != &flight->mailbox->awaited ||
	    memcmp(flight->request.mad + MAD_TID_LOW, reply->mad + MAD_TID_LOW, 4) != 0)
		return;
	if (reply->header.status) {
		lose(flight);
		if (run->is_manager)
			schedule(flight, &flight->mailbox->awaited, flight->sent);
		return;
	}
	flight->reply = *reply;
	flight->reply.header.id = flight->request.header.id;
	agent_amend(&flight->request, &flight->reply);
	schedule(flight, &flight->mailbox->arriving, flight->sent + run->round_trip);
}

void wire_deliver(struct mailbox *mailbox, const struct packet *request)
{
	struct flight *flight = new_flight(mailbox);

	if (!flight)
		return;
	flight->reply = *request;
	schedule(flight, &mailbox->arriving, 0);
}

static uint64_t first_due(const struct flight_list *list)
{
	return TAILQ_EMPTY(list) ? NEVER : TAILQ_FIRST(list)->due;
}

static bool reply_is_imminent(const struct mailbox *mailbox, uint64_t time)
{
	return first_due(&mailbox->arriving) < time + MILLISECOND;
}

uint64_t wire_advance(struct mailbox *mailbox, uint64_t time, bool *listen)
{
	/* ibsim answers in order, so what waits in the socket is due after what has been read. */
	if (!reply_is_imminent(mailbox, time) || first_due(&mailbox->awaited) <= time) {
		ibsim_receive();
		expire(mailbox, time);
	}
	*listen |= !reply_is_imminent(mailbox, time);
	return earlier(first_due(&mailbox->arriving), first_due(&mailbox->awaited));
}

const struct packet *wire_peek(const struct mailbox *mailbox)
{
	return &TAILQ_FIRST(&mailbox->arriving)->reply;
}

void wire_take(struct mailbox *mailbox)
{
	free_flight(TAILQ_FIRST(&mailbox->arriving));
}
