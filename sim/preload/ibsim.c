#include "ibsim.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "shared.h"

#define CONTROL_MAGIC 0xdeadbeef

enum {
	CONTROL_ERROR = 0,
	CONTROL_CONNECT = 1,
	CONTROL_DISCONNECT = 2,
	CONTROL_SET_IS_SM = 9
};
enum {
	PERMISSIVE_LID = 0xffff,
	BATCH = 32
};

struct control {
	uint32_t magic, client, type, size;
	union {
		uint8_t bytes[SMP_DATA_SIZE];
		uint32_t is_sm;
		struct {
			uint32_t id, qp, is_sm;
			char host[32];
		} connect;
	};
};

/* All in network order; a LID is a 16-bit value widened after the swap. */
struct datagram {
	uint32_t dlid, slid, dqp, sqp, status;
	uint64_t size;
	uint8_t mad[MAD_SIZE];
};

static int control_socket, data_socket, client_number;
static ibsim_receiver *arrived;

/* Calls bind or connect with one of the fabric's abstract names. A number below 0 is left out. */
static int with_name(typeof(connect) call, int fd, const char *role, int number)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	char *text = name.sun_path + 1;
	int size = snprintf(text, sizeof(name.sun_path) - 1, number < 0 ? "%.64s:%s" : "%.64s:%s%d",
			    strrchr(fabric_folder, '/') + 1, role, number);

	/* ibsim counts the terminating zero as part of a name. */
	return call(fd, (struct sockaddr *)&name, text + size + 1 - (char *)&name);
}

static int new_socket(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		give_up("socket");
	return fd;
}

static bool ask(struct control *message)
{
	message->magic = CONTROL_MAGIC;
	message->size = sizeof(message->bytes);
	if (TEMP_FAILURE_RETRY(send(control_socket, message, sizeof(*message), 0)) < 0 ||
	    TEMP_FAILURE_RETRY(recv(control_socket, message, sizeof(*message), 0)) < 0)
		give_up("ibsim is gone");
	return message->type != CONTROL_ERROR;
}

static bool has_ended(const struct client *client)
{
	int probe = new_socket();
	bool ended = with_name(connect, probe, "in", client->pid) && errno == ECONNREFUSED;

	close(probe);
	return ended;
}

/* Each newcomer clears up after those before it, so a killed client needs no goodbye. */
static void free_abandoned_slots(void)
{
	for (uint32_t i = 0; i < IBSIM_CLIENTS; i++) {
		struct client *client = &fabric->clients[i];

		if (!client->pid || !has_ended(client))
			continue;
		if (client->is_sm)
			ask(&(struct control){ .client = i, .type = CONTROL_SET_IS_SM });
		ask(&(struct control){ .client = i, .type = CONTROL_DISCONNECT });
		*client = (struct client){ 0 };
	}
}

int ibsim_attach(ibsim_receiver *receiver)
{
	struct control hello = { .type = CONTROL_CONNECT, .connect.id = getpid() };

	arrived = receiver;
	control_socket = new_socket();
	data_socket = new_socket();
	if (with_name(bind, control_socket, "ctl", getpid()) ||
	    with_name(connect, control_socket, "ctl", -1))
		give_up("cannot reach ibsim");

	shared_lock();
	free_abandoned_slots();
	if (with_name(bind, data_socket, "in", getpid()))
		give_up("bind");
	memcpy(hello.connect.host, run->host, sizeof(run->host));
	if (!ask(&hello)) {
		errno = EUSERS;
		give_up("ibsim serves 10 programs at a time");
	}
	client_number = hello.connect.id;
	fabric->clients[client_number] = (struct client){ .pid = getpid() };
	if (with_name(connect, data_socket, "out", client_number))
		give_up("cannot reach ibsim");
	shared_unlock();
	return client_number;
}

void ibsim_query(enum ibsim_query query, uint8_t answer[SMP_DATA_SIZE])
{
	struct control message = { .client = client_number, .type = query };

	ask(&message);
	memcpy(answer, message.bytes, SMP_DATA_SIZE);
}

void ibsim_announce_sm(bool is_sm)
{
	fabric->clients[client_number].is_sm = is_sm;
	ask(&(struct control){
		.client = client_number, .type = CONTROL_SET_IS_SM, .is_sm = is_sm });
}

int ibsim_socket(void)
{
	return data_socket;
}

static void unpack(const struct datagram *datagram)
{
	size_t size = be64toh(datagram->size);
	struct packet packet;

	packet.header = (struct ib_user_mad_hdr){
		.status = be32toh(datagram->status),
		.length = sizeof(packet.header) + (size < MAD_SIZE ? size : MAD_SIZE),
		.qpn = datagram->sqp,
		.lid = datagram->slid,
	};
	memcpy(packet.mad, datagram->mad, MAD_SIZE);
	if (packet.header.status)
		__atomic_add_fetch(&fabric->drops, 1, __ATOMIC_RELAXED);
	arrived(&packet);
}

void ibsim_receive(void)
{
	static struct datagram datagrams[BATCH];
	static struct iovec buffers[BATCH];
	static struct mmsghdr messages[BATCH];
	int count;

	for (int i = 0; i < BATCH && !buffers[i].iov_base; i++) {
		buffers[i] = (struct iovec){ &datagrams[i], sizeof(datagrams[i]) };
		messages[i].msg_hdr = (struct msghdr){ .msg_iov = &buffers[i], .msg_iovlen = 1 };
	}
	do {
		count = recvmmsg(data_socket, messages, BATCH, MSG_DONTWAIT, NULL);
		for (int i = 0; i < count; i++)
			unpack(&datagrams[i]);
	} while (count == BATCH);
}

void ibsim_send(const struct packet *packet, size_t mad_size)
{
	struct datagram datagram;

	memset(&datagram, 0, offsetof(struct datagram, mad));
	datagram.dlid = class_of(packet) == CLASS_SMI_DIRECT ? PERMISSIVE_LID : packet->header.lid;
	datagram.slid = datagram.dlid == PERMISSIVE_LID ? PERMISSIVE_LID : 0;
	datagram.dqp = packet->header.qpn;
	datagram.sqp = htobe32(!is_smp(packet));
	/* Only the length of an SA table means something; every other MAD is padded. */
	datagram.size = htobe64(class_of(packet) == CLASS_SA ? mad_size : MAD_SIZE);
	memcpy(datagram.mad, packet->mad, MAD_SIZE);

	while (send(data_socket, &datagram, sizeof(datagram), MSG_DONTWAIT) < 0) {
		struct pollfd either = { .fd = data_socket, .events = POLLIN | POLLOUT };

		if (errno != EAGAIN)
			give_up("ibsim is gone");
		/* ibsim takes no more requests until its replies have been read. */
		ppoll(&either, 1, NULL, NULL);
		ibsim_receive();
	}
}
