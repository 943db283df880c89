/* Writes and sends are answered in kind, and half the round trip counts. A read counts whole. */
#include "agent/measure.h"

#include "agent/histogram.h"
#include "base/json_fields.h"

#include <sched.h>

enum {
	SPINS_BETWEEN_CHECKS = 1024 /* a power of two */
};

/* A wake-up would be counted as latency, so an end never sleeps. After this it shares its CPU. */
#define SELFISH_SECONDS 500e-6

/* A write raises no completion where it lands, so its last byte counts the turns. */
static volatile uint8_t *last_byte(const struct connection *connection, uint8_t *buffer)
{
	return buffer + connection->traffic.bytes - 1;
}

/* Never zero, and never the same twice in a row. */
static uint8_t stamp_of(uint64_t turn)
{
	return 0x80 | turn;
}

static bool post_turn(struct work *work, uint64_t turn)
{
	const struct connection *connection = work->connection;

	if (connection->opcode == IBV_WR_RDMA_READ)
		return work_post_chain(work, 0, 1);
	if (connection->opcode == IBV_WR_RDMA_WRITE)
		*last_byte(connection, connection->source) = stamp_of(turn);
	return work_post_quietly(work);
}

static bool has_arrived(const struct work *work, uint64_t turn)
{
	const struct connection *connection = work->connection;

	if (connection->opcode == IBV_WR_RDMA_WRITE)
		return *last_byte(connection, connection->sink) == stamp_of(turn);
	return (connection->opcode == IBV_WR_SEND ? work->received : work->completed) >= turn;
}

/* The end that answers also stops waiting when its partner is done. */
static bool await_turn(struct work *work, uint64_t turn)
{
	bool answers = !work->connection->posts;
	/* A poll delays the next look at the last byte, so a write's own completions can wait. */
	unsigned rest_mask =
		work->connection->opcode == IBV_WR_RDMA_WRITE ? SPINS_BETWEEN_CHECKS - 1 : 0;
	double since = 0;

	for (unsigned spins = 0; !has_arrived(work, turn); spins++) {
		if (spins & rest_mask)
			continue;
		if (work_poll(work) < 0)
			return false;
		if (answers && work_partner_is_done(work))
			break;
		if (!spins || spins % SPINS_BETWEEN_CHECKS)
			continue;

		double now = monotonic_seconds();

		if (!work_may_go_on(work, now))
			return false;
		if (!since)
			since = now;
		if (now - since > SELFISH_SECONDS)
			sched_yield();
	}
	return true;
}

static bool answer_turns(struct work *work)
{
	for (uint64_t turn = 1; await_turn(work, turn); turn++) {
		if (work_partner_is_done(work))
			return true;
		if (!post_turn(work, turn) || !work_may_go_on(work, monotonic_seconds()))
			break;
	}
	return false;
}

/* The bookkeeping lies between the turns, so that it is not counted as latency. */
static bool time_turns(struct work *work, struct histogram *histogram, double *seconds)
{
	const struct traffic *traffic = &work->connection->traffic;
	double warm = monotonic_seconds() + warm_up_seconds(traffic);

	for (uint64_t turn = 1; *seconds < traffic->seconds; turn++) {
		double posted = monotonic_seconds();

		if (!post_turn(work, turn) || !await_turn(work, turn))
			return false;

		double now = monotonic_seconds();

		if (!work_may_go_on(work, now))
			return false;
		if (posted >= warm) {
			histogram_add(histogram, (now - posted) * 1e9);
			*seconds = now - warm;
		}
	}
	return true;
}

bool measure_latency(struct work *work, json_object *reply)
{
	bool is_read = work->connection->opcode == IBV_WR_RDMA_READ;

	if (!work->connection->posts)
		return is_read || answer_turns(work);

	g_autofree struct histogram *histogram = g_new0(struct histogram, 1);
	double seconds = 0, ns_per_us = is_read ? 1000 : 2000;

	if (!time_turns(work, histogram, &seconds))
		return false;
	set_number(reply, "median_us", histogram_quantile(histogram, 0.5) / ns_per_us);
	set_number(reply, "p99_us", histogram_quantile(histogram, 0.99) / ns_per_us);
	set_number(reply, "worst_us", histogram->worst_ns / ns_per_us);
	set_number(reply, "seconds", seconds);
	return true;
}
