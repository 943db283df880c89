#include <math.h>
#include <string.h>

#include "module.h"
#include "phy.h"
#include "phy_histogram.h"
#include "planes.h"
#include "registers.h"

enum {
	GROUP_PHYSICAL = 0x12,
	GROUP_STATISTICAL = 0x16,
	GROUP_HISTOGRAM = 0x23
};
enum {
	PAGE_OPERATION = 0,
	PAGE_TROUBLESHOOTING = 1,
	PAGE_MODULE = 3,
	PAGE_LINK_DOWN = 6
};
enum {
	PAGE_START = 8,
	PROTOCOL_INFINIBAND = 1
};

/* As a digit and a negative power of ten. Devices give 15E-255 for no errors. */
static void put_ber(uint8_t *counters, size_t word, int bit, double errors, double bits)
{
	int coefficient = 15, magnitude = 255;

	if (errors >= 1 && bits > 0) {
		double ber = errors / bits * (1 + 1e-6); /* so that 1e-9 is not cut to 9e-10 */

		magnitude = (int)-floor(log10(ber));
		coefficient = (int)(ber * pow(10, magnitude));
	}
	put_bits(counters, word, bit, 4, coefficient);
	put_bits(counters, word, bit + 8, 8, magnitude);
}

static void fill_statistics(uint8_t *counters, const struct port *port,
			    const struct bit_errors *errors)
{
	put_count(counters + 0x08, 8, errors->bits);
	put_count(counters + 0x10, 8, errors->count[SYMBOL]);
	if (phy_fec(port) != FEC_NONE)
		put_count(counters + 0x18, 8, errors->count[RAW] - errors->count[EFFECTIVE]);
	for (size_t lane = 0; lane < LANES; lane++)
		put_count(counters + 0x20 + 8 * lane, 8, errors->raw_of_lane[lane]);
	for (size_t kind = 0; kind < ERROR_KINDS; kind++)
		put_ber(counters, 0x60 + 4 * kind, 0, errors->count[kind], errors->bits);
	for (size_t lane = 0; port->peer && lane < port->lanes && lane < LANES; lane++)
		put_ber(counters, 0x6c + lane / 2 * 4, lane % 2 ? 0 : 16, errors->raw_of_lane[lane],
			errors->bits / port->lanes);
	put_count(counters + 0x7c, 8, errors->count[EFFECTIVE]);
}

static enum register_status read_histogram(uint8_t *reg, struct port *port)
{
	shared_lock();
	double age = fabric_age();

	phy_put_histogram(reg + PAGE_START, port, age);
	if (get_bits(reg, 4, 31, 1))
		phy_clear_histogram(port, age);
	shared_unlock();
	return REGISTER_OK;
}

enum register_status read_ppcnt(uint8_t *reg, struct port *port)
{
	uint8_t *counters = reg + PAGE_START;
	unsigned group = get_bits(reg, 0, 0, 6);

	if (group == GROUP_HISTOGRAM)
		return read_histogram(reg, port);
	if (group != GROUP_STATISTICAL && group != GROUP_PHYSICAL)
		return REGISTER_BAD_PARAMETER;
	shared_lock();
	double age = fabric_age();
	struct bit_errors errors = phy_bit_errors(port, age);

	if (get_bits(reg, 4, 31, 1)) /* even a Get can clear */
		phy_clear_bit_errors(port, age);
	shared_unlock();

	put_count(counters, 8, 1000 * errors.seconds);
	if (group == GROUP_STATISTICAL)
		fill_statistics(counters, port, &errors);
	else
		put_count(counters + 0x08, 8, errors.count[SYMBOL]);
	return REGISTER_OK;
}

/* A width and a speed, with a bit for each. 1x, 2x and 4x are their own masks. */
static uint32_t active_rate(const struct port *port)
{
	return port->peer ? (uint32_t)port->lanes << 16 | 1U << port->speed : 0;
}

static uint32_t rates_up_to_active(const struct port *port)
{
	return (uint32_t)(port->lanes | 1) << 16 | ((2U << port->speed) - 1);
}

static void fill_operation_page(uint8_t *page, const struct port *port)
{
	enum fec fec = phy_fec(port);

	put_bits(page, 0x00, 20, 4, PROTOCOL_INFINIBAND);
	put_bits(page, 0x00, 16, 4, port->peer ? 4 : 0); /* negotiated as InfiniBand does */
	put_bits(page, 0x04, 24, 8, port->peer ? 3 : 2); /* active, or polling */
	put_bits(page, 0x04, 8, 8, port->peer ? 7 : 8); /* the same, of the training */
	for (size_t word = 0x08; word <= 0x10; word += 4)
		put_be(page + word, 4, rates_up_to_active(port));
	put_be(page + 0x14, 4, active_rate(port));
	put_bits(page, 0x1c, 16, 16, fec == FEC_RS544 ? 7 : fec - FEC_NONE);
}

static void fill_troubleshooting_page(uint8_t *page, const struct port *port)
{
	static const char up[] = "No issue was observed", down[] = "Cable is unplugged";

	put_bits(page, 0x04, 0, 16, port->peer ? 0 : 1024);
	memcpy(page + 0x0c, port->peer ? up : down, port->peer ? sizeof(up) : sizeof(down));
}

/* From tenths of a microwatt to whole microwatts or whole dBm. */
static void put_power(uint8_t *field, uint16_t power, bool in_microwatts)
{
	put_be(field, 2, lround(in_microwatts ? power / 10.0 : 10 * log10(fmax(power, 1) / 1e4)));
}

static void fill_monitors(uint8_t *page, const struct module *module, bool in_microwatts)
{
	put_be(page + 0x4c, 2, module->temperature);
	put_be(page + 0x4e, 2, module->voltage);
	for (size_t lane = 0; lane < module->lanes; lane++) {
		put_power(page + 0x50 + 2 * lane, module->rx_power[lane], in_microwatts);
		put_power(page + 0x60 + 2 * lane, module->tx_power[lane], in_microwatts);
		put_be(page + 0x70 + 2 * lane, 2, module->bias[lane]);
	}
	for (size_t side = HIGH_ALARM; side <= LOW_ALARM; side++) {
		put_be(page + 0x80 + 2 * side, 2, module_limits.temperature[side]);
		put_be(page + 0x84 + 2 * side, 2, module_limits.voltage[side]);
		put_power(page + 0x88 + 2 * side, module_limits.rx_power[side], in_microwatts);
		put_power(page + 0x8c + 2 * side, module_limits.tx_power[side], in_microwatts);
		put_be(page + 0x90 + 2 * side, 2, module_limits.bias[side]);
	}
	put_bits(page, 0x94, 0, 16, MODULE_NANOMETRES);
	put_bits(page, 0x94, 28, 1, 1); /* received power is an average */
}

static void fill_module_page(uint8_t *page, const struct port *port, bool in_microwatts)
{
	struct module module = module_of(port);

	if (module.type == MODULE_NONE) {
		put_bits(page, 0x04, 28, 4, 4); /* unplugged */
		return;
	}
	put_bits(page, 0x00, 24, 8, module.is_cmis ? module.technology : module.technology << 4);
	put_bits(page, 0x04, 28, 4, module.is_optical ? 1 : 3); /* active, or passive copper */
	put_bits(page, 0x04, 16, 8, module.length_code);
	put_bits(page, 0x04, 8, 8, !module.is_cmis ? 0 : module.lanes == LANES ? 8 : 7);
	put_text(page + 0x14, TEXT_SIZE, module.vendor);
	put_text(page + 0x24, TEXT_SIZE, module.part);
	put_text(page + 0x34, 4, MODULE_REVISION);
	put_text(page + 0x3c, TEXT_SIZE, module.serial);
	put_text(page + 0xb0, 8, MODULE_DATE);
	put_bits(page, 0xb8, 0, 24, MODULE_OUI);
	if (module.is_cmis)
		put_bits(page, 0x94, 29, 3, MODULE_READY);
	if (module.is_optical)
		fill_monitors(page, &module, in_microwatts);
}

static void fill_link_down_page(uint8_t *page, const struct port *port)
{
	const struct phy *phy = phy_of(port);
	int remote_reason = port->peer ? phy_of(&fabric->ports[port->peer])->down_reason : 0;

	put_bits(page, 0x00, 0, 4, phy->down_blame);
	put_bits(page, 0x04, 0, 8, phy->down_reason);
	put_bits(page, 0x08, 0, 8, remote_reason);
	put_bits(page, 0x0c, 0, 8,
		 phy->down_reason || !remote_reason ? phy->down_reason : remote_reason + 100);
}

enum register_status read_pddr(uint8_t *reg, struct port *port)
{
	switch (get_bits(reg, 4, 0, 8)) {
	case PAGE_OPERATION:
		fill_operation_page(reg + PAGE_START, port);
		return REGISTER_OK;
	case PAGE_TROUBLESHOOTING:
		fill_troubleshooting_page(reg + PAGE_START, port);
		return REGISTER_OK;
	case PAGE_MODULE:
		fill_module_page(reg + PAGE_START, port,
				 get_bits(reg, 4, 29, 2) == 1 &&
					 chip_of(port)->vendor_mode != VENDOR_DBM_ONLY);
		return REGISTER_OK;
	case PAGE_LINK_DOWN:
		fill_link_down_page(reg + PAGE_START, port);
		return REGISTER_OK;
	default:
		return REGISTER_BAD_PARAMETER;
	}
}

enum register_status read_pmlp(uint8_t *reg, struct port *port)
{
	unsigned lanes = is_adapter_plane(port) ? port->last_number : module_port_lanes(port);

	put_bits(reg, 0, 0, 8, lanes);
	for (size_t i = 0; i < lanes; i++) {
		put_bits(reg, 4 + 4 * i, 0, 8, module_number(port));
		put_bits(reg, 4 + 4 * i, 16, 4, module_first_lane(port) + i);
		put_bits(reg, 4 + 4 * i, 24, 4, module_first_lane(port) + i);
	}
	return REGISTER_OK;
}

enum register_status read_plib(uint8_t *reg, struct port *port)
{
	put_bits(reg, 0, 0, 10, port->number);
	return REGISTER_OK;
}

enum register_status read_pllp(uint8_t *reg, struct port *port)
{
	put_bits(reg, 0, 0, 10, module_number(port) + 1);
	if (chip_of(port)->has_twin_cages) {
		put_bits(reg, 4, 24, 4, 1); /* two ports under this label, of which this is: */
		put_bits(reg, 4, 8, 4, module_first_lane(port) / PORT_LANES + 1);
	}
	if (port->is_split) {
		put_bits(reg, 4, 16, 4, 1); /* split in two, of which this is: */
		put_bits(reg, 4, 0, 4, (port->number - 1U) % 2);
	}
	return REGISTER_OK;
}

enum register_status read_paos(uint8_t *reg, struct port *port)
{
	put_bits(reg, 0, 8, 4, 1); /* meant to be up */
	put_bits(reg, 0, 0, 4, port->peer ? 1 : 2);
	return REGISTER_OK;
}

enum register_status read_ptys(uint8_t *reg, struct port *port)
{
	if (get_bits(reg, 0, 0, 3) != PROTOCOL_INFINIBAND)
		return REGISTER_BAD_PARAMETER;
	put_be(reg + 0x10, 4, rates_up_to_active(port));
	put_be(reg + 0x1c, 4, rates_up_to_active(port));
	put_be(reg + 0x28, 4, active_rate(port));
	return REGISTER_OK;
}
