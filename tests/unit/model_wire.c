#include "model_wire.h"

#include <errno.h>
#include <string.h>

enum {
	ROUND_TRIP_US = 200,
	DIRECTED = 0x81,
	PERFORMANCE = 0x04,
	AGENT_Q_KEY = 0x12,
	AGENT_LEVEL = 3,
	PATH_OFFSET = 128
};

struct event {
	int64_t due_us;
	struct arrival arrival;
	struct model_node *answering; /* it counts as in flight until it is due */
	bool is_smp;
};

struct position {
	struct model_node *node;
	unsigned entry;
};

static struct model_wire *from_transport(struct transport *transport)
{
	return (struct model_wire *)transport;
}

static bool happens(struct model_wire *wire, unsigned percent)
{
	return percent && (unsigned)g_rand_int_range(wire->random, 0, 100) < percent;
}

static bool is_lost(struct model_wire *wire, struct model_port *port)
{
	bool lost = happens(wire, port->loss_percent);

	port->rcv_errors += lost;
	return lost;
}

static bool takes_smp(struct model_wire *wire, const struct model_node *node)
{
	return !happens(wire, node->drop_percent) &&
	       (!node->smp_buffers || node->in_flight < node->smp_buffers);
}

/* There and back again. */
static bool cross(struct model_wire *wire, struct position *at, unsigned number)
{
	struct model_port *port = &at->node->ports[number];

	if (!port->peer || port->peer->dead || is_lost(wire, port) ||
	    is_lost(wire, &port->peer->ports[port->peer_port]))
		return false;
	*at = (struct position){ port->peer, port->peer_port };
	return true;
}

static bool follow_path(struct model_wire *wire, const uint8_t *packet, struct position *at)
{
	for (unsigned hop = 1; hop <= packet[7]; hop++) {
		unsigned exit = packet[PATH_OFFSET + hop];

		if ((!at->node->is_switch && (hop > 1 || exit != 1)) || !cross(wire, at, exit))
			return false;
	}
	return true;
}

static bool has_lid(struct position at, unsigned lid)
{
	return at.node->lid + (at.node->is_switch ? 0 : at.entry - 1) == lid;
}

/* By a shortest way, found breadth first. */
static bool follow_lid(struct model_wire *wire, unsigned lid, struct position *at)
{
	struct step {
		struct position at;
		unsigned from, exit;
	};
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	g_autofree bool *seen = g_new0(bool, wire->model->nodes->len);
	guint last;

	g_array_append_vals(steps, &(struct step){ *at, 0, 0 }, 1);
	for (last = 0; last < steps->len; last++) {
		struct position here = g_array_index(steps, struct step, last).at;

		if (has_lid(here, lid))
			break;
		if (seen[here.node->index] || (last && !here.node->is_switch))
			continue;
		seen[here.node->index] = true;
		for (unsigned exit = 1; exit <= (last ? here.node->port_count : 1); exit++) {
			const struct model_port *port = &here.node->ports[exit];
			struct step next = { { port->peer, port->peer_port }, last, exit };

			if (port->peer && !port->peer->dead)
				g_array_append_val(steps, next);
		}
	}
	if (last == steps->len)
		return false;
	*at = g_array_index(steps, struct step, last).at;
	for (; last; last = g_array_index(steps, struct step, last).from) {
		const struct step *step = &g_array_index(steps, struct step, last);
		struct position from = g_array_index(steps, struct step, step->from).at;

		if (!cross(wire, &from, step->exit))
			return false;
	}
	return true;
}

static int compare_events(const void *a, const void *b, void *unused)
{
	int64_t x = ((const struct event *)a)->due_us, y = ((const struct event *)b)->due_us;

	return (x > y) - (x < y);
}

static void schedule(struct model_wire *wire, const struct event *event)
{
	g_sequence_insert_sorted(wire->events, g_memdup2(event, sizeof(*event)), compare_events,
				 NULL);
	if (!event->answering || !event->is_smp)
		return;
	wire->smps_in_flight++;
	wire->peak_smps = MAX(wire->peak_smps, wire->smps_in_flight);
	event->answering->in_flight++;
	event->answering->peak_in_flight =
		MAX(event->answering->peak_in_flight, event->answering->in_flight);
}

/* Returns the status, and makes the MAD a ClassPortInfo. */
static unsigned redirect(struct model_node *node, unsigned lid, uint8_t *packet)
{
	uint8_t *data = packet + PAYLOAD_OFFSET;

	node->agent_queue_pair += node->agent_moves;
	packet[17] = 1;
	memset(data, 0, PAYLOAD_SIZE);
	data[25] = AGENT_LEVEL << 4;
	data[28] = lid >> 8;
	data[29] = lid;
	data[35] = node->agent_queue_pair;
	data[39] = AGENT_Q_KEY;
	return 2;
}

static bool takes_gmp(struct model_wire *wire, struct model_node *node, const uint8_t *packet,
		      struct destination to)
{
	bool violates = node->is_limited_member && wire->transport.is_limited_member;

	node->p_key_violations += violates;
	if (violates || (packet[1] != PERFORMANCE && node->vendor_class == VENDOR_IS_SILENT))
		return false;
	return to.queue_pair == 1 ? to.q_key == 0x80010000
				  : to.q_key == AGENT_Q_KEY && to.service_level == AGENT_LEVEL;
}

static void answer(struct model_wire *wire, struct position at, struct destination to,
		   struct event *reply)
{
	uint8_t *packet = reply->arrival.packet, *data = packet + PAYLOAD_OFFSET;
	unsigned attribute = packet[16] << 8 | packet[17];

	packet[3] = 0x81;
	packet[4] = reply->is_smp ? 0x80 : 0;
	if (reply->is_smp)
		packet[5] = model_answer_smp(wire->model, at.node, at.entry, attribute, packet[23],
					     data);
	else if (packet[1] != PERFORMANCE)
		packet[5] = at.node->vendor_class == VENDOR_REFUSES ? 0x0c : 0;
	else if (at.node->agent_queue_pair &&
		 (at.node->agent_moves || to.queue_pair != at.node->agent_queue_pair))
		packet[5] = redirect(at.node, to.lid, packet);
	else
		packet[5] = model_answer_performance(at.node, attribute, data);
	reply->answering = at.node;
	reply->due_us = wire->now_us + ROUND_TRIP_US + at.node->delay_us +
			g_rand_int_range(wire->random, 0, (int)wire->jitter_us + 1);
}

/* Whatever should be dropped carries a payload that would show if it were not. */
static void spoil(struct event *reply, enum mishap mishap)
{
	if (mishap == NO_MISHAP)
		return;
	memset(reply->arrival.packet + PAYLOAD_OFFSET + 2, 0x5a, 62);
	if (mishap == WRONG_ATTRIBUTE)
		reply->arrival.packet[17] ^= 0x40;
	else if (mishap == TRUNCATED)
		reply->arrival.length = 100;
	else if (mishap == BUSY)
		reply->arrival.packet[5] = 1;
}

static int send_packet(struct transport *transport, const uint8_t *packet, struct destination to,
		       unsigned timeout_ms)
{
	struct model_wire *wire = from_transport(transport);
	bool is_fateful = ++wire->mads == wire->fateful_mad;
	enum mishap mishap = is_fateful ? wire->mishap : NO_MISHAP;
	struct position at = { model_node(wire->model, 0), 1 };
	struct event reply = { .arrival.length = PACKET_SIZE, .is_smp = packet[1] == DIRECTED };
	struct event timeout = { .due_us = wire->now_us + timeout_ms * INT64_C(1000),
				 .arrival = { .length = 24, .timed_out = true } };

	if (reply.is_smp && !packet[7] && wire->local_smps_to_fail) {
		wire->local_smps_to_fail--;
		return -EINVAL;
	}
	if (is_fateful && wire->change)
		wire->change(wire->model);
	wire->smps += reply.is_smp;
	wire->sets += packet[3] == 2;
	memcpy(timeout.arrival.packet, packet, 24);
	memcpy(reply.arrival.packet, packet, PACKET_SIZE);
	if (mishap == LOST ||
	    !(reply.is_smp
		      ? follow_path(wire, packet, &at) && takes_smp(wire, at.node)
		      : follow_lid(wire, to.lid, &at) && takes_gmp(wire, at.node, packet, to))) {
		schedule(wire, &timeout);
		return 0;
	}
	answer(wire, at, to, &reply);
	if (mishap == DUPLICATED) {
		schedule(wire, &reply);
		reply.due_us += ROUND_TRIP_US / 2;
		reply.answering = NULL;
	} else if (mishap == LATE || reply.due_us > timeout.due_us) {
		schedule(wire, &timeout);
		reply.due_us = MAX(reply.due_us, timeout.due_us + ROUND_TRIP_US / 2);
		reply.answering = NULL;
	}
	spoil(&reply, mishap);
	schedule(wire, &reply);
	return 0;
}

static int receive_packet(struct transport *transport, struct arrival *arrival, int64_t wait_us)
{
	struct model_wire *wire = from_transport(transport);
	GSequenceIter *first = g_sequence_get_begin_iter(wire->events);
	struct event *event = g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);

	if (!event || event->due_us > wire->now_us + wait_us) {
		wire->now_us += wait_us;
		return 0;
	}
	wire->now_us = MAX(wire->now_us, event->due_us);
	*arrival = event->arrival;
	if (event->answering && event->is_smp) {
		wire->smps_in_flight--;
		event->answering->in_flight--;
	}
	g_sequence_remove(first);
	return 1;
}

static bool opens_class(struct transport *transport, uint8_t management_class)
{
	return true;
}

static int64_t now_us(struct transport *transport)
{
	return from_transport(transport)->now_us;
}

struct model_wire *model_wire_new(struct model *model, unsigned seed)
{
	struct model_wire *wire = g_new0(struct model_wire, 1);

	wire->transport = (struct transport){ .send = send_packet,
					      .receive = receive_packet,
					      .opens_class = opens_class,
					      .now_us = now_us,
					      .name = "model/1" };
	wire->model = model;
	wire->random = g_rand_new_with_seed(seed);
	wire->events = g_sequence_new(g_free);
	wire->now_us = 1;
	return wire;
}

void model_wire_free(struct model_wire *wire)
{
	g_rand_free(wire->random);
	g_sequence_free(wire->events);
	g_free(wire);
}
