/* The layout is ib_ber_config_t in iba/ib_types.h of NVIDIA's OpenSM 5.24 (BSD licence). */
#include "phy_limits.h"

#include <string.h>

#include "phy.h"

enum {
	FIRST_DEVICE = 0xd2f2 /* a real Quantum-2 claims the capability */
};

/* A digit in the high byte, and a negative power of ten. No real device's defaults are known. */
static const uint16_t warning_limits[ERROR_KINDS] = { 0x0105, 0x010b, 0x010d };

int phy_limits_answer(struct packet *reply, int method, const struct port *target)
{
	const struct chip *chip = chip_of(target);
	unsigned kind = get_be(reply->mad + MAD_MODIFIER, 4) >> 8 & 7;
	uint8_t *data = reply->mad + MAD_DATA;

	if (method != METHOD_GET || !target->on_switch || chip->device_id < FIRST_DEVICE ||
	    chip->vendor_mode == VENDOR_REFUSE)
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	if (kind >= ERROR_KINDS)
		return STATUS_BAD_VALUE;

	uint16_t planted = phy_of(target - target->number + 1)->ber_limits[kind];
	uint16_t warning = planted ? planted : warning_limits[kind];

	memset(data, 0, SMP_DATA_SIZE);
	put_be(data + 14, 2, warning - 1); /* an error at ten times the rate */
	put_be(data + 18, 2, warning);
	put_be(data + 22, 2, warning + 1); /* normal again at a tenth */
	return 0;
}
