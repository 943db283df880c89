/*
 * The module or cable in a port. Firmware presents SFF-8636 and CMIS modules in one layout:
 * pddr_module_info_ext in mstflint's tools_layouts/adb/prm/switch/ext/register_access_table.adb.
 */
#include "bytes.h"
#include "nvidia.h"

enum {
	PAGE_OFFSET = 8,
	TEXT_SIZE = 16,
	RX_POWER = 0x50,
	TX_POWER = 0x60,
	RX_LIMITS = 0x88, /* high, then low */
	TX_LIMITS = 0x8c,
	IMPOSSIBLE_DBM = 40,
};

enum cable_type {
	TYPE_UNIDENTIFIED,
	TYPE_ACTIVE,
	TYPE_TRANSCEIVER,
	TYPE_PASSIVE,
	TYPE_UNPLUGGED,
};

enum identifier {
	ID_QSFP28,
	ID_QSFP_PLUS,
	ID_SFP_DD = 5,
	ID_QSFP_DD,
	ID_QSFP_CMIS,
	ID_OSFP,
	ID_DSFP = 10,
};

/* No lane of a link that is up is this dark: it is out of use, or not measured. */
#define DARK_MW 0.001

static enum cable_type type_of(const uint8_t *page)
{
	return bits_at(page, 0x4, 28, 4);
}

static enum identifier identifier_of(const uint8_t *page)
{
	return bits_at(page, 0x4, 8, 8);
}

static bool is_cmis(const uint8_t *page)
{
	enum identifier id = identifier_of(page);

	return (id >= ID_SFP_DD && id <= ID_OSFP) || id == ID_DSFP;
}

static bool is_copper(const uint8_t *page)
{
	/* SFF-8636 has the same codes, in the high half of the byte. */
	unsigned technology = is_cmis(page) ? page[0] : page[0] >> 4;

	return type_of(page) == TYPE_PASSIVE || (technology >= 0x0a && technology <= 0x0f) ||
	       (technology >= 0x12 && technology <= 0x14);
}

static const char *type_name(const uint8_t *page)
{
	if (is_copper(page))
		return type_of(page) == TYPE_PASSIVE ? "passive copper" : "active copper";
	return type_of(page) == TYPE_ACTIVE ? "active optical" : "optical transceiver";
}

static void set_padded(struct ibvet_scan *scan, uint32_t port, const char *name,
		       const uint8_t *bytes)
{
	size_t length = 0;

	for (size_t i = 0; i < TEXT_SIZE && bytes[i]; i++)
		if (bytes[i] != ' ')
			length = i + 1;
	if (length)
		scan->api->set_text(scan, port, name, (const char *)bytes, length);
}

static double length_in_metres(const uint8_t *page)
{
	unsigned length = bits_at(page, 0x4, 16, 8);

	return is_cmis(page) ? (length & 0x3f) * pow(10, length >> 6) / 10 : length;
}

/* Older firmware ignores the request for microwatts, and answers in whole dBm. */
static bool is_in_microwatts(const uint8_t *page)
{
	for (unsigned offset = RX_POWER; offset < TX_POWER + 2 * MOST_LANES; offset += 2)
		if ((int16_t)be16_at(page, offset) > IMPOSSIBLE_DBM)
			return true;
	return (int16_t)be16_at(page, RX_LIMITS) > IMPOSSIBLE_DBM ||
	       (int16_t)be16_at(page, TX_LIMITS) > IMPOSSIBLE_DBM;
}

/* Zero is what a module gives that has no such figure, so a true 0 dBm is lost with it. */
static void set_power(struct ibvet_scan *scan, uint32_t port, const char *name, const uint8_t *page,
		      unsigned offset)
{
	uint16_t raw = be16_at(page, offset);
	double milliwatts = is_in_microwatts(page) ? raw / 1000.0 : pow(10, (int16_t)raw / 10.0);

	if (raw && milliwatts > DARK_MW)
		scan->api->set_real(scan, port, name, milliwatts);
}

/* Without a map, the lanes are known only of a port that has its whole module to itself. */
static bool owns_first_lanes(struct ibvet_scan *scan, const struct ibvet_port *port,
			     const uint8_t *page)
{
	enum identifier id = identifier_of(page);

	return port->lanes == 4 && (ibvet_node_at(scan, port->node).type != IBVET_SWITCH ||
				    id == ID_QSFP28 || id == ID_QSFP_PLUS || id == ID_QSFP_CMIS);
}

static void decode_power(struct ibvet_scan *scan, uint32_t index, const uint8_t *page,
			 const struct lane_map *map)
{
	static const struct lane_map first_lanes = { 4, { 0, 1, 2, 3 }, { 0, 1, 2, 3 } };
	struct ibvet_port port = ibvet_port_at(scan, index);

	if (!port.is_up)
		return;
	if (!map->width && owns_first_lanes(scan, &port, page))
		map = &first_lanes;

	unsigned first = adapter_plane(scan, &port) ? (port.plane - 1) * port.lanes : 0;

	for (unsigned lane = first;
	     lane < first + port.lanes && lane < map->width && lane < MOST_LANES; lane++) {
		if (map->rx[lane] >= MOST_LANES || map->tx[lane] >= MOST_LANES)
			continue;
		set_power(scan, index, lane_name("rx_power_mw", lane - first).text, page,
			  RX_POWER + 2 * map->rx[lane]);
		set_power(scan, index, lane_name("tx_power_mw", lane - first).text, page,
			  TX_POWER + 2 * map->tx[lane]);
	}
	set_power(scan, index, "rx_power_max_mw", page, RX_LIMITS);
	set_power(scan, index, "rx_power_min_mw", page, RX_LIMITS + 2);
	set_power(scan, index, "tx_power_max_mw", page, TX_LIMITS);
	set_power(scan, index, "tx_power_min_mw", page, TX_LIMITS + 2);
}

void decode_module(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg,
		   const struct lane_map *map)
{
	const uint8_t *page = reg + PAGE_OFFSET;
	int16_t temperature = (int16_t)be16_at(page, 0x4c), limit = (int16_t)be16_at(page, 0x80);

	if (type_of(page) == TYPE_UNIDENTIFIED || type_of(page) == TYPE_UNPLUGGED)
		return;
	set_string(scan, port, "module_type", type_name(page));
	set_padded(scan, port, "module_vendor", page + 0x14);
	set_padded(scan, port, "module_part", page + 0x24);
	set_padded(scan, port, IBVET_VALUE_CABLE_SERIAL, page + 0x3c);
	if (length_in_metres(page) > 0)
		scan->api->set_real(scan, port, "module_length_m", length_in_metres(page));
	if (temperature)
		scan->api->set_real(scan, port, "module_temperature_c", temperature / 256.0);
	if (temperature && limit > 0)
		scan->api->set_real(scan, port, "module_temperature_max_c", limit / 256.0);
	if (!is_copper(page))
		decode_power(scan, port, page, map);
}
