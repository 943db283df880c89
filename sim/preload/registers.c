#include "registers.h"

#include <math.h>
#include <string.h>

#include "equipment.h"
#include "module.h"
#include "phy.h"
#include "phy_histogram.h"
#include "planes.h"

enum {
	FIRST_MODULE_SENSOR = 64,
	CHIP_LIMIT_CELSIUS = 105,
	CHIP_RELEASE_CELSIUS = 95,
	MODULE_I2C_ADDRESS = 0x50,
	MODULE_NOT_CONNECTED = 3,
	MODULE_I2C_ERROR = 9
};

void put_firmware_info(uint8_t *data, const struct port *port)
{
	const struct chip *chip = chip_of(port);

	for (size_t i = 0; i < 3; i++) {
		data[1 + i] = port->on_switch ? 0 : chip->firmware[i]; /* too narrow, as in life */
		put_be(data + 36 + 4 * i, 4, chip->firmware[i]);
	}
	put_be(data + 8, 4, 0x03142024); /* month, day and year, in BCD */
	memcpy(data + 16, chip->psid, TEXT_SIZE);
}

static enum register_status read_mgir(uint8_t *reg, struct port *target)
{
	put_bits(reg, 0x00, 0, 16, chip_of(target)->device_id);
	put_bits(reg, 0x04, 16, 12, target->last_number);
	put_bits(reg, 0x08, 0, 16, chip_of(target)->hardware_id);
	put_count(reg + 0x1c, 4, fabric_age());
	put_firmware_info(reg + 0x20, target);
	return REGISTER_OK;
}

static void put_temperature(uint8_t *reg, size_t word, double celsius)
{
	put_bits(reg, word, 0, 16, lround(8 * celsius));
}

static enum register_status read_mtmp(uint8_t *reg, struct port *target)
{
	unsigned sensor = get_bits(reg, 0, 0, 12);
	double celsius = chip_of(target)->celsius;
	double limit = CHIP_LIMIT_CELSIUS, release = CHIP_RELEASE_CELSIUS;

	if (sensor && sensor < FIRST_MODULE_SENSOR)
		return read_board_sensor(reg, target, sensor);
	if (sensor) {
		struct port *port = module_port(target, sensor - FIRST_MODULE_SENSOR);

		if (!port)
			return REGISTER_BAD_PARAMETER;

		struct module module = module_of(port);

		celsius = module.temperature / 256.0;
		limit = module.is_optical ? module_limits.temperature[HIGH_ALARM] / 256.0 : 0;
		release = module.is_optical ? module_limits.temperature[HIGH_WARNING] / 256.0 : 0;
	}
	put_temperature(reg, 0x04, celsius);
	put_temperature(reg, 0x08, celsius);
	put_temperature(reg, 0x0c, limit);
	put_temperature(reg, 0x10, release);
	return REGISTER_OK;
}

static enum register_status read_mcia(uint8_t *reg, struct port *target)
{
	struct port *port = module_port(target, get_bits(reg, 0, 16, 8));
	unsigned address = get_bits(reg, 4, 0, 16), size = get_bits(reg, 8, 0, 16);
	uint8_t memory[MODULE_MEMORY_SIZE];

	if (!port || size > MODULE_MEMORY_SIZE / 2 || address + size > MODULE_MEMORY_SIZE)
		return REGISTER_BAD_PARAMETER;

	struct module module = module_of(port);

	if (module.type == MODULE_NONE) {
		put_bits(reg, 0, 0, 8, MODULE_NOT_CONNECTED);
	} else if (get_bits(reg, 4, 24, 8) != MODULE_I2C_ADDRESS) {
		put_bits(reg, 0, 0, 8, MODULE_I2C_ERROR);
	} else {
		module_memory(&module, get_bits(reg, 4, 16, 8), memory);
		memcpy(reg + 0x10, memory + address, size);
	}
	return REGISTER_OK;
}

static enum register_status read_pmaos(uint8_t *reg, struct port *target)
{
	struct port *port = module_port(target, get_bits(reg, 0, 16, 8));

	if (!port)
		return REGISTER_BAD_PARAMETER;
	put_bits(reg, 0, 8, 4, 1); /* enabled */
	put_bits(reg, 0, 0, 4, module_of(port).type == MODULE_NONE ? 2 : 1);
	return REGISTER_OK;
}

static enum register_status read_pcam(uint8_t *reg, struct port *target);
static enum register_status read_mcam(uint8_t *reg, struct port *target);

enum subject {
	OF_NODE,
	OF_LOCAL_PORT,
	OF_EITHER_PORT /* the field pnat says whether the number is local or InfiniBand's */
};

static const struct {
	enum register_status (*read)(uint8_t *reg, struct port *port);
	uint16_t id;
	uint8_t index_size;
	enum subject subject;
	bool needs_switch;
} registers[] = {
	{ read_pmlp, 0x5002, 4, OF_LOCAL_PORT, false },
	{ read_ptys, 0x5004, 4, OF_LOCAL_PORT, false },
	{ read_paos, 0x5006, 4, OF_LOCAL_PORT, false },
	{ read_ppcnt, 0x5008, 8, OF_EITHER_PORT, false },
	{ read_plib, 0x500a, 4, OF_LOCAL_PORT, true },
	{ read_pmaos, 0x5012, 4, OF_NODE, false },
	{ read_pddr, 0x5031, 8, OF_EITHER_PORT, false },
	{ read_pphcr, 0x503e, 8, OF_EITHER_PORT, false },
	{ read_pllp, 0x504a, 4, OF_LOCAL_PORT, true },
	{ read_pcam, 0x507f, 4, OF_NODE, false },
	{ read_mfcr, 0x9001, 0, OF_NODE, true },
	{ read_mfsm, 0x9003, 4, OF_NODE, true },
	{ read_mfsl, 0x9004, 4, OF_NODE, true },
	{ read_fore, 0x9007, 0, OF_NODE, true },
	{ read_mtcap, 0x9009, 0, OF_NODE, true },
	{ read_mvcr, 0x900c, 4, OF_NODE, true },
	{ read_msps, 0x900d, 0, OF_NODE, true },
	{ read_msgi, 0x9021, 0, OF_NODE, true },
	{ read_mvcap, 0x902e, 0, OF_NODE, true },
	{ read_mfnr, 0x903b, 4, OF_NODE, true },
	{ read_mtmp, 0x900a, 4, OF_NODE, false },
	{ read_mcia, 0x9014, 12, OF_NODE, false },
	{ read_mgir, 0x9020, 0, OF_NODE, false },
	{ read_mcam, 0x907f, 4, OF_NODE, false },
};

#define REGISTERS (sizeof(registers) / sizeof(*registers))

static bool has_register(const struct port *target, size_t index)
{
	return target->on_switch || !registers[index].needs_switch;
}

/* A bit for each of a group of 128 registers. No optional feature is claimed. */
static enum register_status list_registers(uint8_t *reg, const struct port *target, unsigned first)
{
	first += 128 * get_bits(reg, 0, 0, 8);
	for (size_t i = 0; i < REGISTERS; i++) {
		unsigned bit = registers[i].id - first;

		if (bit < 128 && has_register(target, i))
			reg[0x17 - bit / 8] |= 1 << bit % 8;
	}
	return REGISTER_OK;
}

static enum register_status read_pcam(uint8_t *reg, struct port *target)
{
	return list_registers(reg, target, 0x5000);
}

static enum register_status read_mcam(uint8_t *reg, struct port *target)
{
	return list_registers(reg, target, 0x9000);
}

/* An XDR adapter has one local port. Two registers can name a plane; the rest get the first. */
static struct port *plane_named(uint32_t id, const uint8_t *reg, struct port *target)
{
	unsigned plane = id == 0x5008	? get_bits(reg, 4, 8, 4)
			 : id == 0x503e ? get_bits(reg, 0, 4, 4)
					: 0;

	return get_bits(reg, 0, 16, 8) == 1 ? sibling(target, plane ?: 1) : NULL;
}

static struct port *subject_of(uint32_t id, const uint8_t *reg, enum subject subject,
			       struct port *target)
{
	unsigned number = get_bits(reg, 0, 12, 2) << 8 | get_bits(reg, 0, 16, 8);
	unsigned numbering = subject == OF_EITHER_PORT ? get_bits(reg, 0, 14, 2) : 0;
	unsigned step = chip_of(target)->local_port_step;

	if (subject == OF_NODE)
		return target;
	if (is_adapter_plane(target))
		return plane_named(id, reg, target);
	if (numbering)
		return numbering == 1 ? sibling(target, number) : NULL;
	return number && (number - 1) % step == 0 ? sibling(target, (number - 1) / step + 1) : NULL;
}

enum register_status register_read(uint32_t id, uint8_t reg[REGISTER_SIZE], struct port *target)
{
	const struct chip *chip = chip_of(target);
	size_t i = 0;

	while (i < REGISTERS && registers[i].id != id)
		i++;
	if (i == REGISTERS || !has_register(target, i) || !chip->hardware_id ||
	    chip->vendor_mode == VENDOR_NO_REGISTERS)
		return REGISTER_UNSUPPORTED;

	struct port *subject = subject_of(id, reg, registers[i].subject, target);

	if (!subject)
		return REGISTER_BAD_PARAMETER;
	memset(reg + registers[i].index_size, 0, REGISTER_SIZE - registers[i].index_size);
	return registers[i].read(reg, subject);
}
