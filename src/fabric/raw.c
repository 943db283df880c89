#include "fabric/raw.h"

/* fabric.raw is a chain of these for each port, newest first, each followed by its bytes. */
struct header {
	uint32_t next; /* 1 + offset, or 0, like port.raw */
	uint16_t kind, block;
};

void fabric_keep_raw(struct fabric *fabric, uint32_t port, enum raw_kind kind, unsigned block,
		     const uint8_t *bytes, size_t length)
{
	struct header header = { port_at(fabric, port)->raw, kind, block };

	g_assert(length % sizeof(header) == 0);
	port_at(fabric, port)->raw = fabric->raw->len + 1;
	g_byte_array_append(fabric->raw, (const uint8_t *)&header, sizeof(header));
	g_byte_array_append(fabric->raw, bytes, length);
}

uint8_t *fabric_raw(const struct fabric *fabric, uint32_t port, enum raw_kind kind, unsigned block)
{
	for (uint32_t at = port_at(fabric, port)->raw; at;) {
		struct header *header = (struct header *)(fabric->raw->data + at - 1);

		if (header->kind == kind && header->block == block)
			return (uint8_t *)(header + 1);
		at = header->next;
	}
	return NULL;
}
