#include "capture/replay.h"

#include "fabric/fabric.h"
#include "mad/performance.h"

#include <infiniband/mad.h>
#include <string.h>

struct due_arrival {
	int64_t due_us;
	uint64_t order;
	struct arrival arrival;
};

struct replay {
	struct transport base;
	struct answers *answers;
	bool *lacks_topology;
	GSequence *arrivals;
	int64_t now_us;
	uint64_t sent;
};

static struct replay *from_base(struct transport *base)
{
	return (struct replay *)base;
}

static int compare_arrivals(const void *left, const void *right, void *unused)
{
	const struct due_arrival *a = left, *b = right;

	return COMPARE(a->due_us, b->due_us) ?: COMPARE(a->order, b->order);
}

static bool is_of_topology(const uint8_t *request)
{
	unsigned attribute = attribute_of(request);

	return request[MAD_CLASS] == IB_SMI_DIRECT_CLASS &&
	       (attribute == IB_ATTR_NODE_INFO || attribute == IB_ATTR_PORT_INFO ||
		attribute == IB_ATTR_NODE_DESC);
}

/* Any device may refuse these, so the collector and the plugins go on without them. */
static bool is_optional(const uint8_t *request)
{
	unsigned attribute = attribute_of(request);

	if (request[MAD_CLASS] == IB_SMI_DIRECT_CLASS)
		return attribute > IB_ATTR_SMINFO;
	if (request[MAD_CLASS] != IB_PERFORMANCE_CLASS)
		return true;
	return (attribute != CLASS_PORT_INFO && attribute != IB_GSI_PORT_COUNTERS &&
		attribute != IB_GSI_PORT_COUNTERS_EXT) ||
	       request[PAYLOAD_OFFSET + 1] == ALL_PORTS;
}

static void refuse(const uint8_t *request, uint8_t *reply)
{
	enum {
		DIRECTION_BACK = 0x8000
	};

	memcpy(reply, request, PACKET_SIZE);
	reply[MAD_METHOD] = METHOD_IS_REPLY | IB_MAD_METHOD_GET;
	put_big_endian(reply + MAD_STATUS, 2,
		       IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED |
			       (request[MAD_CLASS] == IB_SMI_DIRECT_CLASS ? DIRECTION_BACK : 0));
}

static int send_packet(struct transport *base, const uint8_t *packet,
		       struct destination destination, unsigned timeout_ms)
{
	struct replay *self = from_base(base);
	struct due_arrival next = { .order = self->sent++, .arrival.length = PACKET_SIZE };
	int64_t took_us = 0, timeout_us = timeout_ms * INT64_C(1000);
	enum recalled recalled = answers_recall(self->answers, packet, destination.lid,
						next.arrival.packet, &took_us);

	if (recalled == RECALLED_NOTHING && !is_optional(packet)) {
		*self->lacks_topology |= is_of_topology(packet);
		return -NOT_RECORDED;
	}
	if (recalled == RECALLED_NOTHING)
		refuse(packet, next.arrival.packet);
	if (recalled == RECALLED_SILENCE)
		memcpy(next.arrival.packet, packet, PACKET_SIZE);
	next.arrival.timed_out = recalled == RECALLED_SILENCE;
	next.due_us =
		self->now_us + (next.arrival.timed_out ? timeout_us : MIN(took_us, timeout_us));
	g_sequence_insert_sorted(self->arrivals, g_memdup2(&next, sizeof(next)), compare_arrivals,
				 NULL);
	return 0;
}

static int receive_packet(struct transport *base, struct arrival *arrival, int64_t wait_us)
{
	struct replay *self = from_base(base);
	GSequenceIter *first = g_sequence_get_begin_iter(self->arrivals);
	const struct due_arrival *next =
		g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);

	if (!next || next->due_us > self->now_us + wait_us) {
		self->now_us += wait_us;
		return 0;
	}
	self->now_us = MAX(self->now_us, next->due_us);
	*arrival = next->arrival;
	g_sequence_remove(first);
	return 1;
}

static bool opens_class(struct transport *base, uint8_t management_class)
{
	return true;
}

static int64_t now_us(struct transport *base)
{
	struct replay *self = from_base(base);

	return self->now_us = MAX(self->now_us, answers_facts(self->answers)->resumed_us);
}

static void close_transport(struct transport *base)
{
	g_sequence_free(from_base(base)->arrivals);
	g_free(base);
}

struct transport *replay_open(struct answers *answers, const char *name, bool *lacks_topology)
{
	struct replay *self = g_new(struct replay, 1);

	*self = (struct replay){
		.base = { .send = send_packet,
			  .receive = receive_packet,
			  .opens_class = opens_class,
			  .now_us = now_us,
			  .close = close_transport,
			  .is_replay = true,
			  .is_limited_member = answers_facts(answers)->is_limited_member },
		.answers = answers,
		.lacks_topology = lacks_topology,
		.arrivals = g_sequence_new(g_free),
		.now_us = answers_facts(answers)->start_us,
	};
	g_strlcpy(self->base.name, name, sizeof(self->base.name));
	return &self->base;
}
