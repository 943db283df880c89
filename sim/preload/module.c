#include "module.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "phy.h"
#include "planes.h"

enum {
	TECHNOLOGY_VCSEL = 0x0,
	TECHNOLOGY_COPPER = 0xa,
	CMIS_WHOLE_METRES = 0x40
};

const struct module_limits module_limits = {
	.temperature = { 80 * 256, -10 * 256, 70 * 256, 0 },
	.voltage = { 35000, 31000, 34650, 31350 },
	.rx_power = { 34670, 500, 25120, 1000 }, /* 5.4, -13, 4 and -10 dBm */
	.tx_power = { 34670, 790, 25120, 1580 }, /* 5.4, -11, 4 and -8 dBm */
	.bias = { 5500, 2000, 5000, 2500 },
};

static const struct module models[] = {
	[MODULE_NONE] = { .type = MODULE_NONE },
	[MODULE_COPPER] = { MODULE_COPPER, false, false, "Mellanox", "MCP1650-H002E26",
			    .length_code = 2, .technology = TECHNOLOGY_COPPER },
	[MODULE_CMIS_COPPER] = { MODULE_CMIS_COPPER, true, false, "NVIDIA", "MCP4Y10-N01A",
				 .length_code = 15 /* tenths of a metre */,
				 .technology = TECHNOLOGY_COPPER },
	[MODULE_SFF8636] = { MODULE_SFF8636, false, true, "Mellanox", "MFS1S00-H010V",
			     .length_code = 10, .technology = TECHNOLOGY_VCSEL },
	[MODULE_CMIS] = { MODULE_CMIS, true, true, "NVIDIA", "MFA7U10-H030",
			  .length_code = CMIS_WHOLE_METRES | 30, .technology = TECHNOLOGY_VCSEL },
};

static unsigned cage_lanes(const struct port *port)
{
	return chip_of(port)->has_twin_cages ? 2 * PORT_LANES : PORT_LANES;
}

static unsigned lanes_per_number(const struct port *port)
{
	if (is_adapter_plane(port))
		return 1;
	return chip_of(port)->is_in_split_mode ? PORT_LANES / 2 : PORT_LANES;
}

static unsigned ports_per_cage(const struct port *port)
{
	return cage_lanes(port) / lanes_per_number(port);
}

unsigned module_port_lanes(const struct port *port)
{
	if (is_adapter_plane(port))
		return 1;
	if (port->is_split)
		return PORT_LANES / 2;
	return module_first_lane(port) % PORT_LANES ? 0 : PORT_LANES;
}

unsigned module_number(const struct port *port)
{
	return (port->number - 1U) / ports_per_cage(port);
}

unsigned module_first_lane(const struct port *port)
{
	return (port->number - 1U) % ports_per_cage(port) * lanes_per_number(port);
}

struct port *module_port(struct port *target, unsigned number)
{
	return number < target->last_number ? sibling(target, number * ports_per_cage(target) + 1)
					    : NULL;
}

static const struct port *first_of_cage(const struct port *port)
{
	return port - module_first_lane(port) / lanes_per_number(port);
}

/* The link to an aggregation node stays inside the switch. */
static bool has_cable(const struct port *port)
{
	return port->peer && chip_of(&fabric->ports[port->peer])->vendor_mode != VENDOR_AGGREGATION;
}

static uint16_t power_of(const struct reading *planted, uint32_t healthy)
{
	return planted->is_planted ? lround(planted->value * 1e4) : healthy;
}

static void measure_lanes(struct module *module, const struct port *port)
{
	const struct phy *phy = phy_of(port);

	for (unsigned i = 0, lane = module_first_lane(port); i < module_port_lanes(port);
	     i++, lane++) {
		uint32_t spread = (scatter(port) >> 3 * i) % 100 * 20;

		module->rx_power[lane] =
			power_of(&phy->rx_milliwatts[i], port->peer ? 9000 + spread : 0);
		module->tx_power[lane] = power_of(&phy->tx_milliwatts[i], 12000 + spread);
		module->bias[lane] = 3600 + spread / 10;
	}
}

/* Both ends of a cable work out the same type and serial number, from the lower of their cages. */
static struct module identify(const struct port *port)
{
	const struct port *peer = &fabric->ports[port->peer];
	const struct port *near = on_first_chip(first_of_cage(port));
	const struct port *far = on_first_chip(first_of_cage(peer));
	const struct port *owner = near < far ? near : far;
	enum module_type type = phy_of(port)->module_type;

	if (type == MODULE_OF_CABLE && (ports_per_cage(port) > 1 || ports_per_cage(peer) > 1))
		type = MODULE_CMIS;
	else if (type == MODULE_OF_CABLE)
		type = MODULE_COPPER + scatter(owner) % (MODULE_CMIS - MODULE_COPPER + 1);

	struct module module = models[type];

	if (phy_of(port)->serial[0])
		memcpy(module.serial, phy_of(port)->serial, TEXT_SIZE);
	else
		snprintf(module.serial, sizeof(module.serial), "MT2411FT%06u",
			 (uint32_t)(owner - fabric->ports) % 100000000);
	return module;
}

struct module module_of(const struct port *port)
{
	const struct port *first = first_of_cage(port), *last = first;

	while (last < first + ports_per_cage(port) - 1 && last->number < last->last_number)
		last++;

	const struct port *cabled = first;

	while (cabled < last && !has_cable(cabled))
		cabled++;
	if (!has_cable(cabled))
		return models[MODULE_NONE];

	struct module module = identify(cabled);

	module.lanes = module.is_cmis ? cage_lanes(port) : PORT_LANES;
	if (!module.is_optical)
		return module;
	module.temperature = (int16_t)(45 * 256 + scatter(first) % 40 * 64);
	module.voltage = 32700 + scatter(first) % 500;
	for (port = first; port <= last; port++) {
		if (phy_of(port)->celsius.is_planted)
			module.temperature = (int16_t)lround(256 * phy_of(port)->celsius.value);
		measure_lanes(&module, port);
	}
	return module;
}

void put_text(uint8_t *field, size_t size, const char *text)
{
	memset(field, ' ', size);
	memcpy(field, text, strnlen(text, size));
}
