/* The module in a port's cage. It is worked out from the cabling whenever it is asked for. */
#pragma once

#include <stddef.h>

#include "shared.h"

#define MODULE_REVISION "A3"
#define MODULE_DATE "240314"

enum {
	PORT_LANES = 4,
	MODULE_MEMORY_SIZE = 256,
	MODULE_OUI = 0x0002c9,
	MODULE_NANOMETRES = 850,
	MODULE_READY = 3
};

enum limit {
	HIGH_ALARM,
	LOW_ALARM,
	HIGH_WARNING,
	LOW_WARNING,
	LIMITS
};

/* The units are those of module memory: 1/256 C, 100 uV, 0.1 uW and 2 uA. */
struct module {
	enum module_type type;
	bool is_cmis, is_optical;
	const char *vendor, *part;
	char serial[TEXT_SIZE + 1];
	uint8_t lanes, length_code, technology;
	int16_t temperature;
	uint16_t voltage, rx_power[LANES], tx_power[LANES], bias[LANES];
};

extern const struct module_limits {
	int16_t temperature[LIMITS];
	uint16_t voltage[LIMITS], rx_power[LIMITS], tx_power[LIMITS], bias[LIMITS];
} module_limits;

struct module module_of(const struct port *port);

/* Modules and their lanes are counted from 0. */
unsigned module_number(const struct port *port);
unsigned module_first_lane(const struct port *port);
/* 0 for the unused number of a port that is not split. */
unsigned module_port_lanes(const struct port *port);

/* The first port of a module on the same node, or NULL. */
struct port *module_port(struct port *target, unsigned number);

/* The lower page, and then an upper one. */
void module_memory(const struct module *module, unsigned page, uint8_t memory[MODULE_MEMORY_SIZE]);

/* Modules pad their text with spaces. */
void put_text(uint8_t *field, size_t size, const char *text);
