#pragma once

/* MADs in a pcap file, as the ERF records that ibdump writes and Wireshark reads. */

#include "mad/transport.h"

#include <glib.h>

/* Bytes of a MAD. */
enum {
	MAD_CLASS = 1,
	MAD_METHOD = 3,
	MAD_STATUS = 4,
	MAD_HOP_COUNT = 7,
	MAD_TRANSACTION = 8,
	MAD_ATTRIBUTE = 16,
	MAD_MODIFIER = 20,
	MAD_KEY = 24,
	MAD_AFTER_KEY = 32,
	MAD_INITIAL_PATH = 128,
};

enum {
	METHOD_IS_REPLY = 0x80,
	SMP_PAYLOAD = 64,
	FIRST_VENDOR_ATTRIBUTE = 0xff00,
};

struct captured_mad {
	uint8_t bytes[PACKET_SIZE];
	int64_t time_us; /* Unix time */
	uint16_t remote_lid; /* where a request went, or a reply came from */
	bool is_limited_member; /* the local port, of the default partition */
};

static inline uint64_t big_endian_at(const uint8_t *bytes, unsigned size)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value;
}

static inline void put_big_endian(uint8_t *bytes, unsigned size, uint64_t value)
{
	for (; size--; value >>= 8)
		bytes[size] = value;
}

static inline unsigned attribute_of(const uint8_t *mad)
{
	return big_endian_at(mad + MAD_ATTRIBUTE, 2);
}

/* By its first bytes. Here and in capture_read() it may be compressed. */
bool file_is_capture(const char *path);

struct capture_writer;

struct capture_writer *capture_writer_open(const char *path, GError **error);
void capture_write(struct capture_writer *writer, const struct captured_mad *mad);
/* Fails if anything since the start could not be written. */
bool capture_writer_flush(struct capture_writer *writer, GError **error);
void capture_writer_close(struct capture_writer *writer);

typedef bool mad_taker(void *context, const struct captured_mad *mad, GError **error);

/*
 * Calls `take` for each MAD, and passes over other packets. `*breaks_off` says whether the file
 * ended within a packet.
 */
bool capture_read(const char *path, mad_taker *take, void *context, bool *breaks_off,
		  GError **error);
