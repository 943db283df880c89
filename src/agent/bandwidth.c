#include "agent/measure.h"

#include "agent/pace.h"
#include "agent/placement.h"
#include "base/json_fields.h"

enum {
	FIRST_BURST_BYTES = 4096
};

struct stream {
	struct work *work;
	unsigned queue; /* whose turn it was last */
	uint64_t warm_up_bytes;
	double warm_up_rate; /* in whole messages a second */
};

static unsigned longest_chain(const struct connection *connection)
{
	return MIN(MAX_CHAIN, connection->send_depth);
}

/* Moves on to the next of the first `queues` that has room, if any has. */
static bool find_room(struct stream *stream, unsigned queues, unsigned count)
{
	const struct connection *connection = stream->work->connection;

	for (unsigned tried = 0; tried < queues; tried++) {
		stream->queue = (stream->queue + 1) % queues;
		if (stream->work->outstanding[stream->queue] + count <= connection->send_depth)
			return true;
	}
	return false;
}

static bool move_burst(struct stream *stream, unsigned count)
{
	struct work *work = stream->work;
	const struct connection *connection = work->connection;
	unsigned chain =
		CLAMP(count / connection->traffic.queue_pairs, 1, longest_chain(connection));

	while (count || work->completed < work->posted) {
		chain = MIN(chain, count);
		if (count && find_room(stream, connection->traffic.queue_pairs, chain)) {
			if (!work_post_chain(work, stream->queue, chain))
				return false;
			count -= chain;
		} else if (!work_wait(work)) {
			return false;
		}
	}
	return true;
}

/* Bursts double while they are quick. They start below one message, so no link makes them late. */
static bool warm_up(struct stream *stream)
{
	const struct traffic *traffic = &stream->work->connection->traffic;
	double seconds = warm_up_seconds(traffic), now = monotonic_seconds(), end = now + seconds;
	uint64_t burst = MIN(traffic->bytes, FIRST_BURST_BYTES);

	do {
		uint32_t length = MIN(burst, traffic->bytes);
		unsigned count = burst / length;
		double start = now;

		work_set_length(stream->work, length);
		if (!move_burst(stream, count))
			return false;
		now = monotonic_seconds();
		stream->warm_up_bytes += (uint64_t)count * length;
		stream->warm_up_rate = (double)count * length / traffic->bytes / (now - start);
		if (now - start < seconds / 8)
			burst *= 2;
	} while (now < end);
	work_set_length(stream->work, traffic->bytes);
	return true;
}

/* From an idle link to a drained one, so that every byte counted moved within the time counted. */
static bool move_for_time(struct stream *stream, struct pace *pace)
{
	struct work *work = stream->work;
	uint64_t before = work->completed;
	double start = monotonic_seconds();

	for (;;) {
		uint64_t completed = work->completed;

		while (pace_allows_chain(pace, work->posted - completed) &&
		       find_room(stream, pace->queues, pace->chain))
			if (!work_post_chain(work, stream->queue, pace->chain))
				return false;
		if (work->posted == completed)
			return true;
		while (work->completed == completed)
			if (!work_wait(work))
				return false;
		pace_note(pace, monotonic_seconds() - start, work->completed - before);
	}
}

bool measure_bandwidth(struct work *work, json_object *reply)
{
	const struct connection *connection = work->connection;
	struct stream stream = { .work = work };
	struct pace pace;

	if (!connection->posts)
		return true;
	if (!warm_up(&stream))
		return false;
	pace_start(&pace, &connection->traffic, connection->send_depth, longest_chain(connection),
		   stream.warm_up_rate);
	/* A thread that sleeps would wake anywhere, and loses nothing if it must share its CPU. */
	if (pace.chain / pace.rate > SPIN_SECONDS)
		placement_hold_cpu();
	if (!move_for_time(&stream, &pace))
		return false;
	set_number(reply, "gbps", pace_gbps(&pace));
	set_number(reply, "worst_gbps", pace_worst_gbps(&pace));
	set_number(reply, "seconds", pace.latest.seconds);
	set_number(reply, "moved_bytes",
		   stream.warm_up_bytes + pace.latest.completed * connection->traffic.bytes);
	return true;
}
