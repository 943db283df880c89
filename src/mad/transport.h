#pragma once

/* How MADs reach the wire. Owning the clock too lets tests run timeouts instantly. */

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	PACKET_SIZE = 256,
	PAYLOAD_OFFSET = 64, /* of the attribute, in SMPs and performance MADs */
	PAYLOAD_SIZE = PACKET_SIZE - PAYLOAD_OFFSET,
};

/* What `send` returns, negated, for a question that a replayed capture does not hold. */
enum {
	NOT_RECORDED = ENODATA
};

struct arrival {
	uint8_t packet[PACKET_SIZE];
	size_t length;
	bool timed_out; /* `packet` is the header of a request that got no reply */
};

struct destination {
	uint32_t queue_pair, q_key;
	uint16_t lid;
	uint8_t service_level;
};

struct transport {
	/* Returns 0 or -errno. */
	int (*send)(struct transport *self, const uint8_t *packet, struct destination destination,
		    unsigned timeout_ms);
	/* Returns 1 with an arrival, 0 after `wait_us` or a signal, or -errno. */
	int (*receive)(struct transport *self, struct arrival *arrival, int64_t wait_us);
	/* Whether MADs of this management class can be sent, which it makes ready if need be. */
	bool (*opens_class)(struct transport *self, uint8_t management_class);
	int64_t (*now_us)(struct transport *self);
	void (*close)(struct transport *self);

	char name[64]; /* "mlx5_0/1" */
	char smi_device[32]; /* for libraries that open the port themselves */
	int smi_port;
	uint64_t port_guid;
	bool is_replay; /* then `now_us` gives the Unix time of the capture */
	bool is_limited_member; /* of the default partition, in which GMPs travel */
};
