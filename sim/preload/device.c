#include "device.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "clock.h"
#include "counters.h"
#include "ibsim.h"
#include "sysfs.h"
#include "wire.h"

enum {
	MAX_DESCRIPTORS = 16,
	MAX_REGISTRATIONS = 32
};

/* A waiting thread is not told of requests that other threads send, so it looks this often. */
#define LONGEST_WAIT (100 * MILLISECOND)

struct descriptor {
	struct mailbox mailbox;
	int fd;
	atomic_bool is_open;
	bool is_issm;
};

static struct descriptor descriptors[MAX_DESCRIPTORS];
static struct registration {
	struct descriptor *descriptor;
	int class;
	bool takes_requests;
} registrations[MAX_REGISTRATIONS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state_before_lock;

/* OpenSM cancels its receiving thread, which must not take the lock with it. */
static void lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&mutex);
	cancel_state_before_lock = state;
}

/* Turns a negative errno into a system call's result on the way out. */
static ssize_t unlock(ssize_t result)
{
	int state = cancel_state_before_lock;

	pthread_mutex_unlock(&mutex);
	pthread_setcancelstate(state, NULL);
	if (result >= 0)
		return result;
	errno = -result;
	return -1;
}

static void deliver_request(struct packet request)
{
	for (int id = 0; id < MAX_REGISTRATIONS; id++) {
		const struct registration *taker = &registrations[id];

		if (taker->takes_requests && taker->class == class_of(&request)) {
			request.header.id = id;
			wire_deliver(&taker->descriptor->mailbox, &request);
			return;
		}
	}
}

static void dispatch(const struct packet *packet)
{
	bool is_response = method_of(packet) & METHOD_RESPONSE;
	bool was_dropped = packet->header.status;

	if (is_response && was_dropped)
		return; /* our answer to another program */
	if (!is_response && !was_dropped)
		deliver_request(*packet);
	else if (get_be(packet->mad + MAD_TID_TAG, 2) == COUNTERS_QUERY_TAG)
		counters_query_answered(packet);
	else
		wire_answered(packet);
}

static void attach(void)
{
	shared_map();
	sysfs_create(ibsim_attach(dispatch));
	/* The default slack would add 50 microseconds to every round trip. */
	prctl(PR_SET_TIMERSLACK, 1);
}

void device_attach(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, attach);
}

struct descriptor *device_find(int fd)
{
	for (int i = 0; i < MAX_DESCRIPTORS; i++)
		if (descriptors[i].is_open && descriptors[i].fd == fd)
			return &descriptors[i];
	return NULL;
}

int device_open(const char *name)
{
	bool is_issm = !strcmp(name, "issm0");

	device_attach();
	lock();
	if (!is_issm && strcmp(name, "umad0") != 0)
		return unlock(-ENOENT);
	for (int i = 0; i < MAX_DESCRIPTORS; i++) {
		struct descriptor *descriptor = &descriptors[i];

		if (descriptor->is_open)
			continue;
		descriptor->fd = eventfd(0, EFD_CLOEXEC); /* only reserves the number */
		if (descriptor->fd < 0)
			return unlock(-errno);
		descriptor->is_issm = is_issm;
		wire_open(&descriptor->mailbox);
		descriptor->is_open = true;
		if (is_issm)
			ibsim_announce_sm(true);
		return unlock(descriptor->fd);
	}
	return unlock(-EMFILE);
}

void device_forget(struct descriptor *descriptor)
{
	lock();
	descriptor->is_open = false;
	wire_close(&descriptor->mailbox);
	for (int id = 0; id < MAX_REGISTRATIONS; id++)
		if (registrations[id].descriptor == descriptor)
			registrations[id] = (struct registration){ 0 };
	if (descriptor->is_issm)
		ibsim_announce_sm(false);
	unlock(0);
}

static bool is_registered(const struct descriptor *descriptor, uint32_t id)
{
	return id < MAX_REGISTRATIONS && registrations[id].descriptor == descriptor;
}

static int add_registration(struct descriptor *descriptor, uint32_t *id, int class,
			    const void *method_mask)
{
	static const uint8_t no_methods[16];

	for (*id = 0; *id < MAX_REGISTRATIONS; ++*id) {
		if (registrations[*id].descriptor)
			continue;
		registrations[*id] = (struct registration){
			.descriptor = descriptor,
			.class = class,
			.takes_requests = memcmp(method_mask, no_methods, sizeof(no_methods)) != 0,
		};
		return 0;
	}
	return -ENOMEM;
}

int device_ioctl(struct descriptor *descriptor, unsigned long request, void *argument)
{
	struct ib_user_mad_reg_req *first = argument;
	struct ib_user_mad_reg_req2 *second = argument;
	uint32_t *id = argument; /* the first field of all three arguments */

	lock();
	switch (request) {
	case IB_USER_MAD_ENABLE_PKEY:
		return unlock(0);
	case IB_USER_MAD_REGISTER_AGENT:
		return unlock(
			add_registration(descriptor, id, first->mgmt_class, first->method_mask));
	case IB_USER_MAD_REGISTER_AGENT2:
		return unlock(
			add_registration(descriptor, id, second->mgmt_class, second->method_mask));
	case IB_USER_MAD_UNREGISTER_AGENT:
		if (!is_registered(descriptor, *id))
			return unlock(-EINVAL);
		registrations[*id] = (struct registration){ 0 };
		return unlock(0);
	default:
		return unlock(-ENOTTY);
	}
}

ssize_t device_read(struct descriptor *descriptor, void *buffer, size_t size)
{
	uint64_t time = now();
	bool listen = false;

	lock();
	if (wire_advance(&descriptor->mailbox, time, &listen) > time)
		return unlock(-EAGAIN);

	const struct packet *packet = wire_peek(&descriptor->mailbox);
	size_t length = packet->header.length;

	if (size < length)
		return unlock(-EINVAL);
	memcpy(buffer, packet, length);
	wire_take(&descriptor->mailbox);
	return unlock(length);
}

ssize_t device_write(struct descriptor *descriptor, const void *buffer, size_t size)
{
	struct packet packet = { 0 };
	size_t kept = size < sizeof(packet) ? size : sizeof(packet); /* ibsim has no RMPP */

	memcpy(&packet, buffer, kept);
	lock();
	if (size < sizeof(packet.header) + MAD_HEADER_SIZE ||
	    !is_registered(descriptor, packet.header.id))
		return unlock(-EINVAL);
	if (method_of(&packet) & METHOD_RESPONSE)
		ibsim_send(&packet, kept - sizeof(packet.header));
	else if (!wire_request(&descriptor->mailbox, &packet))
		return unlock(-ENOMEM);
	return unlock(size);
}

/* One wait. `watched` has a place more than `fds`, for ibsim's socket. */
static int poll_once(struct pollfd *fds, struct pollfd *watched, nfds_t count, uint64_t deadline)
{
	uint64_t time = now(), wake = earlier(deadline, time + LONGEST_WAIT);
	bool listen = false, has_other_files = false;
	int ready = 0;

	lock();
	for (nfds_t i = 0; i < count; i++) {
		struct descriptor *descriptor = device_find(fds[i].fd);
		uint64_t due =
			descriptor ? wire_advance(&descriptor->mailbox, time, &listen) : NEVER;

		watched[i] = (struct pollfd){ descriptor ? -1 : fds[i].fd, fds[i].events, 0 };
		fds[i].revents = due <= time ? POLLIN : 0;
		has_other_files |= !descriptor;
		wake = earlier(wake, due);
	}
	unlock(0);
	watched[count] = (struct pollfd){ listen ? ibsim_socket() : -1, POLLIN, 0 };

	struct timespec wait = { .tv_nsec = wake - earlier(wake, now()) };

	if ((wait.tv_nsec || has_other_files) && ppoll(watched, count + 1, &wait, NULL) < 0)
		return -1;
	for (nfds_t i = 0; i < count; i++) {
		fds[i].revents |= watched[i].revents;
		ready += fds[i].revents != 0;
	}
	return ready;
}

int device_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	uint64_t deadline = timeout_ms < 0 ? NEVER : now() + timeout_ms * MILLISECOND;
	struct pollfd watched[count + 1];

	for (;;) {
		bool is_last_look = now() >= deadline;
		int ready = poll_once(fds, watched, count, deadline);

		if (ready || is_last_look)
			return ready;
	}
}
