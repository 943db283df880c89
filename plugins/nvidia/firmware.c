/* Firmware by SMP, for devices that do not answer vendor MADs. It needs only the M_Key. */
#include "bytes.h"
#include "nvidia.h"

enum {
	SMP_GENERAL_INFO = 0xff17, /* iba/ib_types.h of NVIDIA's OpenSM */
	FIRMWARE_BLOCK = 1,
	SMP_DATA = 64,
};

static bool is_bcd_between(unsigned number, unsigned lowest, unsigned highest)
{
	for (unsigned digits = number; digits; digits >>= 4)
		if ((digits & 0xf) > 9)
			return false;
	return number >= lowest && number <= highest;
}

/*
 * ibdiagnet reads the vendor MAD's firmware block by this SMP too, but no open source gives the
 * modifier. So a reply counts only if it has a date, a version and a PSID in their places.
 */
static bool is_firmware_block(const uint8_t *block)
{
	uint32_t major = be32_at(block, 36);

	for (unsigned i = 16; i < 32 && block[i]; i++)
		if (block[i] <= ' ' || block[i] > '~')
			return false;
	return block[16] && major && major <= UINT8_MAX && is_bcd_between(block[8], 0x01, 0x31) &&
	       is_bcd_between(block[9], 0x01, 0x31) &&
	       is_bcd_between(be16_at(block, 10), 0x2005, 0x2099);
}

static void on_firmware(struct ibvet_scan *scan, const struct ibvet_query *query,
			enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (mad && is_firmware_block(mad + SMP_DATA))
		decode_firmware(scan, query->port - ibvet_port_at(scan, query->port).number, mad);
}

void ask_firmware_by_smp(struct ibvet_scan *scan, uint32_t port)
{
	scan->api->ask(scan, &(struct ibvet_query){
				     .size = sizeof(struct ibvet_query),
				     .port = port,
				     .management_class = IBVET_CLASS_SMP,
				     .attribute = SMP_GENERAL_INFO,
				     .modifier = FIRMWARE_BLOCK,
				     .variant = FIRMWARE_BLOCK,
				     .on_reply = on_firmware,
			     });
}
