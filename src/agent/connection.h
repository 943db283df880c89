#pragma once

/* The verbs objects of one end of a test. One thread makes, uses and closes them. */

#include "agent/adapter.h"
#include "agent/memory.h"
#include "agent/payload.h"

struct connection {
	struct traffic traffic;
	bool posts; /* the requests of a bandwidth test, or those that a latency test times */
	enum ibv_wr_opcode opcode;
	unsigned send_depth, receive_depth; /* of each queue pair */
	bool is_inline;
	bool receives_payload; /* and not only markers */

	const struct adapter *adapter;
	bool is_pinned;
	size_t locked_bytes;
	struct port_facts port;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *queues[MAX_QUEUE_PAIRS];
	struct ibv_qp *spare_queues[MAX_QUEUE_PAIRS]; /* out of order; kept until the join */

	struct region region;
	struct payload_layout layout;
	uint8_t *source, *sink; /* shared by the queue pairs; NULL if this end needs none */

	struct qp_address own, peer;
	unsigned path_mtu;
};

/* Creates the buffers and queue pairs. Call connection_close() afterwards, also on failure. */
bool connection_open(struct connection *connection, const char *device, unsigned port,
		     const struct traffic *traffic, bool is_from, struct end_failure *failure);
/* Connects the queue pairs to those of `peer`, a text from address_to_text(). */
bool connection_join(struct connection *connection, const char *peer, struct end_failure *failure);
void connection_close(struct connection *connection);
