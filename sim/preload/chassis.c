/* A switch's fans, power supplies and sensors. MSPS is laid out as stanford-rc/ibswinfo reads it.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "equipment.h"
#include "phy.h"

enum {
	FANS = 6, /* numbered from 1 */
	LEAST_RPM = 2500,
	MOST_RPM = 23000,
	SLOW_RPM = 1200,
	SUPPLY_SIZE = 80,
	AIR_SENSOR = 1,
	AIR_CELSIUS = 31,
	AIR_LIMIT_CELSIUS = 60,
};

static const struct port *first_chip(const struct port *target)
{
	const struct port *port0 = target - target->number;

	return equipment_of(port0)->first_chip ? &fabric->ports[equipment_of(port0)->first_chip]
					       : port0;
}

static const struct equipment *chassis_of(const struct port *target)
{
	return equipment_of(first_chip(target));
}

static void put_text(uint8_t *field, const char *text)
{
	for (; *text; text++)
		*field++ = *text;
}

/* Twelve characters, such as MT24F3000066 for fan 3. */
static void put_serial(uint8_t *field, const struct port *target, char kind, unsigned slot)
{
	char text[32];

	snprintf(text, sizeof(text), "MT24%c%u%06td", kind, slot,
		 first_chip(target) - fabric->ports);
	put_text(field, text);
}

enum register_status read_msgi(uint8_t *reg, struct port *target)
{
	char part[16];

	snprintf(part, sizeof(part), "SIM-%04X", chip_of(target)->device_id);
	put_serial(reg, target, 'C', 0);
	put_text(reg + 0x20, part);
	put_text(reg + 0x38, "A1");
	put_text(reg + 0x40, "Simulated unmanaged switch");
	return REGISTER_OK;
}

enum register_status read_msps(uint8_t *reg, struct port *target)
{
	for (size_t slot = 0; slot < SUPPLY_SLOTS; slot++) {
		enum part_state state = chassis_of(target)->supplies[slot];
		uint8_t *block = reg + slot * SUPPLY_SIZE;

		if (state == PART_ABSENT)
			continue;
		put_bits(block, 0, 28, 4, state == PART_GARBLED ? 6 : 5);
		put_bits(block, 0, 4, 4, state != PART_DEAD);
		put_bits(block, 4, 0, 4, state == PART_DEAD || state == PART_SLOW_FAN ? 1 : 2);
		put_be(block + 8, 4, 1U << 31 | (state == PART_DEAD ? 0 : 240 + 10 * slot));
		put_serial(block + 16, target, 'P', slot);
		put_text(block + 48, "MTEF-PSF-AC-C");
	}
	return REGISTER_OK;
}

static bool is_fan(unsigned fan)
{
	return fan >= 1 && fan <= FANS;
}

static unsigned rpm_of(const struct port *target, unsigned fan)
{
	switch (chassis_of(target)->fans[fan]) {
	case PART_ABSENT:
	case PART_DEAD:
		return 0;
	case PART_SLOW_FAN:
		return SLOW_RPM;
	default:
		return 6000 + 100 * fan;
	}
}

enum register_status read_mfcr(uint8_t *reg, struct port *target)
{
	put_bits(reg, 4, 17, FANS, (1 << FANS) - 1);
	return REGISTER_OK;
}

enum register_status read_mfsm(uint8_t *reg, struct port *target)
{
	unsigned fan = get_bits(reg, 0, 24, 8);

	if (!is_fan(fan))
		return REGISTER_BAD_PARAMETER;
	put_bits(reg, 4, 0, 16, rpm_of(target, fan));
	return REGISTER_OK;
}

enum register_status read_mfsl(uint8_t *reg, struct port *target)
{
	put_bits(reg, 4, 0, 16, LEAST_RPM);
	put_bits(reg, 8, 0, 16, MOST_RPM);
	return is_fan(get_bits(reg, 0, 24, 8)) ? REGISTER_OK : REGISTER_BAD_PARAMETER;
}

enum register_status read_mfnr(uint8_t *reg, struct port *target)
{
	unsigned fan = get_bits(reg, 0, 0, 5);

	if (!is_fan(fan))
		return REGISTER_BAD_PARAMETER;
	if (chassis_of(target)->fans[fan] != PART_ABSENT) {
		put_serial(reg + 0x4, target, 'F', fan);
		put_text(reg + 0x1c, "MTEF-FANF-C");
	}
	return REGISTER_OK;
}

/* A garbled fan raises the alarm, though it turns as it should. */
enum register_status read_fore(uint8_t *reg, struct port *target)
{
	for (int fan = 1; fan <= FANS; fan++)
		put_bits(reg, 0, 16 + fan, 1, chassis_of(target)->fans[fan] != PART_OK);
	return REGISTER_OK;
}

enum register_status read_mtcap(uint8_t *reg, struct port *target)
{
	put_bits(reg, 0, 0, 7, 2);
	put_bits(reg, 4, 0, 7, 1);
	put_be(reg + 8, 8, 1 | 1 << AIR_SENSOR);
	return REGISTER_OK;
}

enum register_status read_board_sensor(uint8_t *reg, struct port *target, unsigned sensor)
{
	struct reading celsius = chassis_of(target)->celsius;

	if (!target->on_switch || sensor != AIR_SENSOR)
		return REGISTER_BAD_PARAMETER;
	put_bits(reg, 0x04, 0, 16, lround(8 * (celsius.is_planted ? celsius.value : AIR_CELSIUS)));
	put_bits(reg, 0x0c, 0, 16, 8 * AIR_LIMIT_CELSIUS);
	put_text(reg + 0x18, "ambient");
	return REGISTER_OK;
}

enum register_status read_mvcap(uint8_t *reg, struct port *target)
{
	put_be(reg, 8, 1);
	return REGISTER_OK;
}

enum register_status read_mvcr(uint8_t *reg, struct port *target)
{
	put_bits(reg, 4, 0, 16, 1205);
	put_text(reg + 0x10, "12V");
	return get_bits(reg, 0, 0, 8) ? REGISTER_BAD_PARAMETER : REGISTER_OK;
}
