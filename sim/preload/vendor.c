/* Sources: rdma-core, infiniband-diags/vendstat.c; mstflint, mtcr_ul/mtcr_ib_ofed.c. */
#include "vendor.h"

#include <string.h>

#include "phy.h"
#include "registers.h"

enum {
	VENDOR_CLASS_PORT_INFO = 0x01,
	VENDOR_GENERAL_INFO = 0x17,
	VENDOR_CONFIG_SPACE = 0x50,
	VENDOR_REGISTER = 0x51
};
enum {
	FIRMWARE_SMP = 0xff17,
	FIRMWARE_MODIFIER = 1
};
enum {
	KEY_SIZE = 8,
	VENDOR_DATA = MAD_HEADER_SIZE + KEY_SIZE,
	VENDOR_DATA_SIZE = MAD_SIZE - VENDOR_DATA,
	BLOCK_SIZE = VENDOR_DATA_SIZE - 4,
	TLV_HEADERS_SIZE = 20,
	REGISTER_PPCNT = 0x5008
};

#define HARDWARE_ID_ADDRESS 0xf0014
#define CAN_ACCESS_REGISTERS (1U << 20)

static void fill_general_info(uint8_t *data, const struct port *target)
{
	memset(data, 0, VENDOR_DATA_SIZE);
	put_be(data + 2, 2, chip_of(target)->device_id);
	put_count(data + 28, 4, fabric_age());
	put_firmware_info(data + 32, target);
	if (chip_of(target)->hardware_id)
		put_be(data + 128, 4, CAN_ACCESS_REGISTERS);
}

/* Tools tell the chip by one word of its configuration space. Nothing else of it is here. */
static int read_config_space(uint8_t *data, uint32_t modifier, const struct chip *chip)
{
	uint32_t address = modifier >> 24 << 16 | (modifier & 0xffff),
		 words = modifier >> 16 & 0xff;

	if (address != HARDWARE_ID_ADDRESS || words != 1 || !chip->hardware_id)
		return STATUS_BAD_VALUE;
	put_be(data, 4, chip->hardware_id);
	return 0;
}

/* The request for any block holds the start of the register, which says what is wanted. */
static int read_register_block(uint8_t *data, uint32_t id, struct port *target)
{
	uint8_t reg[2 * BLOCK_SIZE] = { 0 };
	size_t block = get_be(data, 2);

	if (block > 1)
		return STATUS_BAD_VALUE;
	memcpy(reg, data + 4, BLOCK_SIZE);

	enum register_status status = register_read(id, reg, target);

	if (status != REGISTER_OK)
		return status == REGISTER_UNSUPPORTED ? STATUS_UNSUPPORTED_REGISTER
						      : STATUS_BAD_VALUE;
	memcpy(data + 4, reg + block * BLOCK_SIZE, BLOCK_SIZE);
	return 0;
}

/* mtcr_ul/packets_layout.c. The MAD is a Set also for a read, and the status is in the TLV. */
static int read_register_tlv(uint8_t *tlv, size_t size, struct port *target)
{
	uint8_t reg[REGISTER_SIZE] = { 0 };

	/* An operation of four words in the class of register access, and then a register. */
	if (get_be(tlv, 2) != (1 << 11 | 4) || tlv[7] != 1 || tlv[16] >> 3 != 3)
		return STATUS_BAD_VALUE;
	memcpy(reg, tlv + TLV_HEADERS_SIZE, size - TLV_HEADERS_SIZE);
	/* All that a write to PPCNT can do is clear, which it does as in a read. */
	tlv[2] = tlv[6] == METHOD_GET || get_be(tlv + 4, 2) == REGISTER_PPCNT
			 ? register_read(get_be(tlv + 4, 2), reg, target)
			 : REGISTER_BAD_METHOD;
	tlv[6] |= METHOD_RESPONSE;
	memcpy(tlv + TLV_HEADERS_SIZE, reg, size - TLV_HEADERS_SIZE);
	return 0;
}

bool vendor_answer_firmware(const struct packet *request, struct packet *reply,
			    const struct port *target)
{
	enum vendor_mode mode = chip_of(target)->vendor_mode;

	if (!is_smp(request) || method_of(request) != METHOD_GET ||
	    attribute_of(request) != FIRMWARE_SMP ||
	    get_be(request->mad + MAD_MODIFIER, 4) != FIRMWARE_MODIFIER)
		return false;
	if (mode != VENDOR_REFUSE && mode != VENDOR_AGGREGATION) {
		put_firmware_info(reply->mad + MAD_DATA, target);
		set_status(reply, 0);
	}
	return true;
}

int vendor_answer(struct packet *reply, int method, struct port *target)
{
	const struct chip *chip = chip_of(target);
	uint8_t *data = reply->mad + (is_smp(reply) ? MAD_DATA : VENDOR_DATA);
	uint32_t modifier = get_be(reply->mad + MAD_MODIFIER, 4);

	if (chip->vendor_mode == VENDOR_REFUSE)
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	if (chip->vendor_mode == VENDOR_AGGREGATION || reply->mad[MAD_CLASS_VERSION] != 1)
		return STATUS_BAD_VERSION;
	if (attribute_of(reply) == SMP_MLNX_REGISTER)
		return read_register_tlv(data, is_smp(reply) ? SMP_DATA_SIZE : VENDOR_DATA_SIZE,
					 target);
	if (method != METHOD_GET)
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	if (is_smp(reply))
		return read_config_space(data + KEY_SIZE, modifier, chip);

	switch (attribute_of(reply)) {
	case VENDOR_CLASS_PORT_INFO:
		memset(data, 0, VENDOR_DATA_SIZE);
		data[0] = data[1] = 1; /* base and class version */
		return 0;
	case VENDOR_GENERAL_INFO:
		fill_general_info(data, target);
		return 0;
	case VENDOR_CONFIG_SPACE:
		return read_config_space(data, modifier, chip);
	case VENDOR_REGISTER:
		return read_register_block(data, modifier, target);
	default:
		return STATUS_UNSUPPORTED_ATTRIBUTE;
	}
}
