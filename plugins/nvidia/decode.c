/*
 * Devices and their ports. Unless a comment names another source, layouts are those of the nodes so
 * named in mstflint's tools_layouts/adb/prm/switch/ext/register_access_table.adb.
 */
#include "bytes.h"
#include "nvidia.h"

enum {
	PAGE_OFFSET = 8, /* of PPCNT's group and PDDR's page */
	NO_ERRORS_MAGNITUDE = 255,
};

/* is4_general_info_t in rdma-core's infiniband-diags/vendstat.c */
void decode_firmware(struct ibvet_scan *scan, uint32_t port, const uint8_t *mad)
{
	uint32_t major = be32_at(mad, 100);
	char text[48];

	/* The oldest devices have another version there, packed into the one word. */
	if (major && major <= UINT8_MAX)
		snprintf(text, sizeof(text), "%u.%u.%u", major, be32_at(mad, 104),
			 be32_at(mad, 108));
	else
		snprintf(text, sizeof(text), "%u.%u.%u", mad[65], mad[66], mad[67]);
	if (strcmp(text, "0.0.0") != 0)
		set_string(scan, port, IBVET_VALUE_FIRMWARE, text);
	if (mad[80])
		scan->api->set_text(scan, port, IBVET_VALUE_PSID, (const char *)mad + 80, 16);
	/* In binary-coded decimal. */
	snprintf(text, sizeof(text), "%04x-%02x-%02x %02x:%02x", be16_at(mad, 74), mad[72], mad[73],
		 mad[78], mad[79]);
	if (be16_at(mad, 74))
		set_string(scan, port, "firmware_date", text);
}

bool decode_general_info(struct ibvet_scan *scan, uint32_t port, const uint8_t *mad)
{
	decode_firmware(scan, port, mad);
	scan->api->set_integer(scan, port, "hardware_revision", be16_at(mad, 32));
	if (scan->wants_phy)
		scan->api->set_real(scan, port, "uptime_seconds", be32_at(mad, 60));
	/* mib_supports_reg_access_gmp() in mstflint's mtcr_ul/mtcr_ib_ofed.c */
	return bits_at(mad, IBVET_MAD_HEADER_SIZE + 0x88, 20, 1);
}

/* mtmp_ext */
void decode_chip_temperature(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg)
{
	int16_t now = (int16_t)be16_at(reg, 0x6), limit = (int16_t)be16_at(reg, 0xe);

	if (now)
		scan->api->set_real(scan, port, "chip_temperature_c", now / 8.0);
	if (now && limit > 0)
		scan->api->set_real(scan, port, "chip_temperature_max_c", limit / 8.0);
}

/* 15e-255 stands for no error, and zeros for firmware that lacks the figure. */
static void decode_ber(struct ibvet_scan *scan, uint32_t port, const char *name,
		       const uint8_t *group, unsigned offset)
{
	unsigned coefficient = bits_at(group, offset, 0, 4),
		 magnitude = bits_at(group, offset, 8, 8);

	if (magnitude)
		scan->api->set_real(
			scan, port, name,
			magnitude == NO_ERRORS_MAGNITUDE ? 0 : coefficient / pow(10, magnitude));
}

/* phys_layer_stat_cntrs_ext */
void decode_error_rates(struct ibvet_scan *scan, uint32_t index, const uint8_t *reg)
{
	const struct ibvet_api *api = scan->api;
	const uint8_t *group = reg + PAGE_OFFSET;
	struct ibvet_port port = ibvet_port_at(scan, index);
	double seconds = (double)be64_at(group, 0x0) / 1000, raw_errors = 0;

	decode_ber(scan, index, "raw_ber", group, 0x60);
	decode_ber(scan, index, "effective_ber", group, 0x64);
	decode_ber(scan, index, "symbol_ber", group, 0x68);
	if (isnan(api->get_number(scan, index, "effective_ber")))
		return;
	for (unsigned lane = 0; lane < port.lanes && lane < MOST_LANES; lane++) {
		double errors = (double)be64_at(group, 0x20 + 8 * lane);
		double bits = port.gbps * 1e9 / port.lanes * seconds;

		raw_errors += errors;
		if (bits > 0)
			api->set_real(scan, index, lane_name("raw_ber", lane).text, errors / bits);
	}
	api->set_real(scan, index, "phy_seconds", seconds);
	api->set_real(scan, index, "phy_raw_errors", raw_errors);
	api->set_real(scan, index, "phy_effective_errors", (double)be64_at(group, 0x7c));
	api->set_real(scan, index, "phy_symbol_errors", (double)be64_at(group, 0x10));
	set_string(scan, index, IBVET_VALUE_PHY_SOURCE, "PPCNT");
}

static const char *const link_down_reasons[] = {
	[1] = "unknown",
	[2] = "high bit error rate",
	[3] = "block lock lost",
	[4] = "lane alignment lost",
	[5] = "error correction lost sync",
	[6] = "clock lock lost",
	[7] = "FIFO overflow",
	[8] = "false skip condition",
	[9] = "too many minor errors",
	[10] = "retransmission timed out",
	[11] = "heartbeat errors",
	[12] = "credit watchdog",
	[13] = "too many link integrity errors",
	[14] = "buffer overrun",
	[15] = "out-of-band command",
	[16] = "out-of-band command, at a high bit error rate",
	[17] = "in-band command",
	[18] = "in-band command, at a high bit error rate",
	[20] = "remote fault",
	[21] = "the peer began to retrain",
	[22] = "management command",
	[23] = "cable unplugged",
	[24] = "cable not accessible",
	[25] = "cable overheated",
	[26] = "current fault",
	[27] = "power budget",
	[28] = "fast recovery: raw bit error rate",
	[29] = "fast recovery: effective bit error rate",
	[30] = "fast recovery: symbol bit error rate",
	[31] = "fast recovery: credit watchdog",
	[32] = "the peer went to sleep",
	[33] = "the peer was disabled",
	[34] = "the peer was disabled and locked",
	[35] = "the peer overheated",
	[36] = "the peer was forced down",
	[37] = "the peer was reset",
	[38] = "reset",
	[43] = "too many error recoveries",
};

/* pddr_link_down_info_page_ext */
void decode_link_down(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg)
{
	unsigned code = bits_at(reg + PAGE_OFFSET, 0x4, 0, 8);
	const char *reason = code < COUNT_OF(link_down_reasons) ? link_down_reasons[code] : NULL;
	char number[16];

	snprintf(number, sizeof(number), "reason %u", code);
	if (code)
		set_string(scan, port, "link_down_reason", reason ? reason : number);
}

/* pllp_reg_ext: the cage, the port within a twin cage, and the part of a split port. */
void decode_label(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg)
{
	unsigned cage = bits_at(reg, 0x0, 0, 10);
	char twin[8] = "", split[8] = "", label[24];

	if (bits_at(reg, 0x4, 24, 4))
		snprintf(twin, sizeof(twin), "/%u", bits_at(reg, 0x4, 8, 4));
	if (bits_at(reg, 0x4, 16, 4))
		snprintf(split, sizeof(split), "/%u", bits_at(reg, 0x4, 0, 4) + 1);
	snprintf(label, sizeof(label), "%u%s%s", cage, twin, split);
	/* A label that repeats the port's number would only lengthen every message. */
	if (cage && (*twin || *split || cage != ibvet_port_at(scan, port).number))
		set_string(scan, port, IBVET_VALUE_PORT_LABEL, label);
}

/* pmlp_reg_ext and lane_2_module_mapping_ext */
struct lane_map decode_lane_map(const uint8_t *reg)
{
	struct lane_map map = { .width = bits_at(reg, 0x0, 0, 8) };
	bool rx_differs = bits_at(reg, 0x0, 31, 1);

	for (unsigned lane = 0; lane < MOST_LANES; lane++) {
		map.tx[lane] = bits_at(reg, 0x4 + 4 * lane, 16, 4);
		map.rx[lane] = rx_differs ? bits_at(reg, 0x4 + 4 * lane, 24, 4) : map.tx[lane];
	}
	return map;
}
