/* The parts of a MAD that the preload looks at. Offsets are in bytes. */
#pragma once

#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	MAD_SIZE = 256,
	MAD_HEADER_SIZE = 24,
	SMP_DATA_SIZE = 64
};

enum {
	MAD_CLASS_VERSION = 2,
	MAD_STATUS = 4,
	MAD_HOP_COUNT = 7,
	/* ibsim owns the first two bytes of the transaction ID, and the program the last four. */
	MAD_TID_TAG = 10,
	MAD_TID_LOW = 12,
	MAD_ATTRIBUTE = 16,
	MAD_MODIFIER = 20,
	MAD_M_KEY = 24,
	MAD_DATA = 64,
	MAD_INITIAL_PATH = 128,
};

enum {
	CLASS_SMI = 0x01,
	CLASS_SA = 0x03,
	CLASS_PERF = 0x04,
	CLASS_MLNX = 0x0a,
	CLASS_CONGESTION = 0x21,
	CLASS_SMI_DIRECT = 0x81
};
enum {
	METHOD_GET = 0x01,
	METHOD_SET = 0x02,
	METHOD_RESPONSE = 0x80
};
enum {
	SMP_NODE_INFO = 0x11,
	SMP_PORT_INFO = 0x15,
	SMP_UNICAST_TABLE = 0x19,
	SMP_PORT_INFO_EXTENDED = 0x33,
	SMP_MLNX_CONFIG_SPACE = 0xff50,
	SMP_MLNX_REGISTER = 0xff52,
	SMP_MLNX_BER_CONFIG = 0xff72,
	SMP_MLNX_PORT_INFO = 0xff90
};
enum {
	PERF_CLASS_PORT_INFO = 0x01,
	PERF_SAMPLES_CONTROL = 0x10,
	PERF_COUNTERS = 0x12,
	PERF_RCV_ERROR_DETAILS = 0x15,
	PERF_XMIT_DISCARD_DETAILS = 0x16,
	PERF_COUNTERS_EXTENDED = 0x1d,
	PERF_EXTENDED_SPEEDS = 0x1f
};
enum {
	STATUS_BUSY = 0x01,
	STATUS_BAD_VERSION = 0x04,
	STATUS_UNSUPPORTED_ATTRIBUTE = 0x0c,
	STATUS_UNSUPPORTED_REGISTER = 0x14,
	STATUS_BAD_VALUE = 0x1c,
	STATUS_DIRECTION = 0x8000
};

/* What a program reads from and writes to a umad device. */
struct packet {
	struct ib_user_mad_hdr header;
	uint8_t mad[MAD_SIZE];
};

static inline uint64_t get_be(const uint8_t *bytes, int size)
{
	uint64_t value = 0;

	for (int i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value;
}

static inline void put_be(uint8_t *bytes, int size, uint64_t value)
{
	for (int i = size - 1; i >= 0; i--, value >>= 8)
		bytes[i] = value;
}

static inline int class_of(const struct packet *packet)
{
	return packet->mad[1];
}

static inline int method_of(const struct packet *packet)
{
	return packet->mad[3];
}

static inline int attribute_of(const struct packet *packet)
{
	return get_be(packet->mad + MAD_ATTRIBUTE, 2);
}

static inline bool is_smp(const struct packet *packet)
{
	return class_of(packet) == CLASS_SMI || class_of(packet) == CLASS_SMI_DIRECT;
}

static inline bool is_vendor_mad(const struct packet *packet)
{
	int id = attribute_of(packet);

	return class_of(packet) == CLASS_MLNX ||
	       (is_smp(packet) && (id == SMP_MLNX_CONFIG_SPACE || id == SMP_MLNX_REGISTER));
}

static inline void set_status(struct packet *reply, int status)
{
	int direction = class_of(reply) == CLASS_SMI_DIRECT ? STATUS_DIRECTION : 0;

	put_be(reply->mad + MAD_STATUS, 2, direction | status);
}

/* Turns a copy of a request into another question for the same destination. */
static inline void rephrase(struct packet *packet, int class, int attribute)
{
	packet->mad[1] = class;
	packet->mad[MAD_CLASS_VERSION] = 1;
	packet->mad[3] = METHOD_GET;
	put_be(packet->mad + MAD_ATTRIBUTE, 2, attribute);
}
