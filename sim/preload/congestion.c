/* NVIDIA's congestion control settings. Source: iba/ib_types.h in NVIDIA's OpenSM 5.24. */
#include <string.h>

#include "equipment.h"
#include "phy.h"

enum {
	CC_CLASS_VERSION = 2,
	CC_SWITCH_SETTINGS = 0xff08,
	CC_ADAPTER_SETTINGS = 0xff20,
	CC_REACTION_PARAMETERS = 0xff21,
	CC_NOTIFICATION_PARAMETERS = 0xff22
};

int congestion_answer(struct packet *reply, int method, struct port *target)
{
	const struct chip *chip = chip_of(target);
	enum congestion_mode mode = equipment_of(target - target->number)->congestion_mode;
	uint8_t *data = reply->mad + MAD_DATA;
	int attribute = attribute_of(reply);

	if (reply->mad[MAD_CLASS_VERSION] != CC_CLASS_VERSION)
		return STATUS_BAD_VERSION;
	if (method != METHOD_GET || !chip->hardware_id || chip->vendor_mode == VENDOR_REFUSE ||
	    target->on_switch != (attribute == CC_SWITCH_SETTINGS))
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	memset(data, 0, MAD_SIZE - MAD_DATA);
	switch (attribute) {
	case CC_SWITCH_SETTINGS:
		data[0] = mode != CONGESTION_OFF;
		data[2] = mode == CONGESTION_RETUNED ? 60 : 30; /* aqs_weight */
		data[3] = 1; /* aqs_time */
		return 0;
	case CC_ADAPTER_SETTINGS:
		data[0] = mode == CONGESTION_OFF ? 0 : 0xc0;
		return 0;
	case CC_REACTION_PARAMETERS:
		put_be(data + 4, 4, 600); /* rpg_time_reset */
		put_be(data + 22, 2, mode == CONGESTION_RETUNED ? 50 : 5); /* rpg_ai_rate */
		return 0;
	case CC_NOTIFICATION_PARAMETERS:
		put_be(data + 2, 2, 4); /* min_time_between_cnps */
		return 0;
	default:
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	}
}
