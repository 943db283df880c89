/*
 * The registers of NVIDIA's chips, which can only be read, or for PPCNT cleared. The layouts are
 * those of mstflint, tools_layouts/adb/prm/switch/ext/register_access_table.adb.
 */
#pragma once

#include <stddef.h>

#include "shared.h"

enum {
	REGISTER_SIZE = 256
};

enum register_status {
	REGISTER_OK = 0,
	REGISTER_UNSUPPORTED = 4,
	REGISTER_BAD_METHOD = 6,
	REGISTER_BAD_PARAMETER = 7
};

/* `reg` comes with the index fields that the request set. */
enum register_status register_read(uint32_t id, uint8_t reg[REGISTER_SIZE], struct port *target);

/* The 48 bytes that GeneralInfo and MGIR have in common. */
void put_firmware_info(uint8_t *data, const struct port *port);

/* In port_registers.c. Each finds its register zeroed, but for the index fields. */
enum register_status read_ppcnt(uint8_t *reg, struct port *port);
enum register_status read_pddr(uint8_t *reg, struct port *port);
enum register_status read_pmlp(uint8_t *reg, struct port *port);
enum register_status read_plib(uint8_t *reg, struct port *port);
enum register_status read_pllp(uint8_t *reg, struct port *port);
enum register_status read_paos(uint8_t *reg, struct port *port);
enum register_status read_ptys(uint8_t *reg, struct port *port);

/* A field is named by the offset of its big-endian word, and its lowest bit there. */
static inline uint32_t get_bits(const uint8_t *reg, size_t word, int bit, int width)
{
	return get_be(reg + word, 4) >> bit & ((1ULL << width) - 1);
}

static inline void put_bits(uint8_t *reg, size_t word, int bit, int width, uint32_t value)
{
	uint64_t mask = ((1ULL << width) - 1) << bit;

	put_be(reg + word, 4, (get_be(reg + word, 4) & ~mask) | ((uint64_t)value << bit & mask));
}
