/*
 * A client of ibsim's sockets. ibsim's own client, umad2sim, needs a thread between the socket and
 * the program, writes into the current folder and cannot wait for less than a millisecond.
 */
#pragma once

#include <stddef.h>

#include "mad.h"

enum ibsim_query {
	IBSIM_NODE_INFO = 7,
	IBSIM_PORT_INFO = 8,
	IBSIM_P_KEYS = 10
};

/* A packet that ibsim dropped comes back with a status in its header. */
typedef void ibsim_receiver(const struct packet *packet);

/* Attaches at the run's host. Returns the client's number. */
int ibsim_attach(ibsim_receiver *receiver);
void ibsim_query(enum ibsim_query query, uint8_t answer[SMP_DATA_SIZE]);
void ibsim_announce_sm(bool is_sm);

/* The socket to wait on before ibsim_receive(). */
int ibsim_socket(void);

/* Either may hand what has arrived to the receiver. */
void ibsim_receive(void);
void ibsim_send(const struct packet *packet, size_t mad_size);
