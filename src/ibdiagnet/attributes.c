/* The sections of the db_csv that spell out NodeInfo, PortInfo and SwitchInfo. */
#include "ibdiagnet/files.h"

#include "fabric/raw.h"

#include <infiniband/mad.h>

enum {
	CAPABILITY_EXTENDED_SPEEDS = 0x4000,
	CAPABILITY_HAS_MASK2 = 0x8000,
	PACKED_FDR10 = 1 << 16,
	PACKED_XDR = 1 << 24,
};

enum format {
	DECIMAL,
	HEX64,
	SPEEDS,
	MASK2,
	WITHHELD, /* a key, or a value from an attribute that is not read */
};

/* A list of these ends with a NULL name. */
struct column {
	const char *name;
	enum MAD_FIELDS field;
	enum format format;
};

#define NUMBER(name, field)                   \
	{                                     \
		name, IB_##field##_F, DECIMAL \
	}

static const struct column node_columns[] = {
	NUMBER("NumPorts", NODE_NPORTS),
	NUMBER("NodeType", NODE_TYPE),
	NUMBER("ClassVersion", NODE_CLASS_VERS),
	NUMBER("BaseVersion", NODE_BASE_VERS),
	{ "SystemImageGUID", IB_NODE_SYSTEM_GUID_F, HEX64 },
	{ "NodeGUID", IB_NODE_GUID_F, HEX64 },
	{ "PortGUID", IB_NODE_PORT_GUID_F, HEX64 },
	NUMBER("DeviceID", NODE_DEVID),
	NUMBER("PartitionCap", NODE_PARTITION_CAP),
	NUMBER("revision", NODE_REVISION),
	NUMBER("VendorID", NODE_VENDORID),
	NUMBER("LocalPortNum", NODE_LOCAL_PORT),
	{ 0 },
};

static const struct column port_columns[] = {
	{ "MKey", IB_NO_FIELD, WITHHELD },
	{ "GIDPrfx", IB_PORT_GID_PREFIX_F, HEX64 },
	NUMBER("MSMLID", PORT_SMLID),
	NUMBER("LID", PORT_LID),
	NUMBER("CapMsk", PORT_CAPMASK),
	NUMBER("M_KeyLeasePeriod", PORT_MKEY_LEASE),
	NUMBER("DiagCode", PORT_DIAG),
	NUMBER("LinkWidthActv", PORT_LINK_WIDTH_ACTIVE),
	NUMBER("LinkWidthSup", PORT_LINK_WIDTH_SUPPORTED),
	NUMBER("LinkWidthEn", PORT_LINK_WIDTH_ENABLED),
	NUMBER("LocalPortNum", PORT_LOCAL_PORT),
	{ "LinkSpeedEn", IB_PORT_LINK_SPEED_ENABLED_F, SPEEDS },
	{ "LinkSpeedActv", IB_PORT_LINK_SPEED_ACTIVE_F, SPEEDS },
	NUMBER("LMC", PORT_LMC),
	NUMBER("MKeyProtBits", PORT_MKEY_PROT_BITS),
	NUMBER("LinkDownDefState", PORT_LINK_DOWN_DEF),
	NUMBER("PortPhyState", PORT_PHYS_STATE),
	NUMBER("PortState", PORT_STATE),
	{ "LinkSpeedSup", IB_PORT_LINK_SPEED_SUPPORTED_F, SPEEDS },
	NUMBER("VLArbHighCap", PORT_VL_ARBITRATION_HIGH_CAP),
	NUMBER("VLHighLimit", PORT_VL_HIGH_LIMIT),
	NUMBER("InitType", PORT_INIT_TYPE),
	NUMBER("VLCap", PORT_VL_CAP),
	NUMBER("MSMSL", PORT_SMSL),
	NUMBER("NMTU", PORT_NEIGHBOR_MTU),
	NUMBER("FilterRawOutb", PORT_FILTER_RAW_OUTB),
	NUMBER("FilterRawInb", PORT_FILTER_RAW_INB),
	NUMBER("PartEnfOutb", PORT_PART_EN_OUTB),
	NUMBER("PartEnfInb", PORT_PART_EN_INB),
	NUMBER("OpVLs", PORT_OPER_VLS),
	NUMBER("HoQLife", PORT_HOQ_LIFE),
	NUMBER("VLStallCnt", PORT_VL_STALL_COUNT),
	NUMBER("MTUCap", PORT_MTU_CAP),
	NUMBER("InitTypeReply", PORT_INIT_TYPE_REPLY),
	NUMBER("VLArbLowCap", PORT_VL_ARBITRATION_LOW_CAP),
	NUMBER("PKeyViolations", PORT_PKEY_VIOL),
	NUMBER("MKeyViolations", PORT_MKEY_VIOL),
	NUMBER("SubnTmo", PORT_SUBN_TIMEOUT),
	NUMBER("MulticastPKeyTrapSuppressionEnabled", PORT_MCAST_PKEY_SUPR_ENAB),
	NUMBER("ClientReregister", PORT_CLIENT_REREG),
	NUMBER("GUIDCap", PORT_GUID_CAP),
	NUMBER("QKeyViolations", PORT_QKEY_VIOL),
	NUMBER("MaxCreditHint", PORT_MAX_CREDIT_HINT),
	NUMBER("OverrunErrs", PORT_OVERRUN_ERR),
	NUMBER("LocalPhyError", PORT_LOCAL_PHYS_ERR),
	NUMBER("RespTimeValue", PORT_RESP_TIME_VAL),
	NUMBER("LinkRoundTripLatency", PORT_LINK_ROUND_TRIP),
	{ "OOOSLMask", IB_NO_FIELD, WITHHELD },
	{ "CapMsk2", IB_PORT_CAPMASK2_F, MASK2 },
	{ "FECActv", IB_NO_FIELD, WITHHELD },
	{ "RetransActv", IB_NO_FIELD, WITHHELD },
	{ 0 },
};

static const struct column switch_columns[] = {
	NUMBER("LinearFDBCap", SW_LINEAR_FDB_CAP),
	NUMBER("RandomFDBCap", SW_RANDOM_FDB_CAP),
	NUMBER("MCastFDBCap", SW_MCAST_FDB_CAP),
	NUMBER("LinearFDBTop", SW_LINEAR_FDB_TOP),
	NUMBER("DefPort", SW_DEF_PORT),
	NUMBER("DefMCastPriPort", SW_DEF_MCAST_PRIM),
	NUMBER("DefMCastNotPriPort", SW_DEF_MCAST_NOT_PRIM),
	NUMBER("LifeTimeValue", SW_LIFE_TIME),
	NUMBER("PortStateChange", SW_STATE_CHANGE),
	NUMBER("OptimizedSLVLMapping", SW_OPT_SLTOVL_MAPPING),
	NUMBER("LidsPerPort", SW_LIDS_PER_PORT),
	NUMBER("PartEnfCap", SW_PARTITION_ENFORCE_CAP),
	NUMBER("InbEnfCap", SW_PARTITION_ENF_INB),
	NUMBER("OutbEnfCap", SW_PARTITION_ENF_OUTB),
	NUMBER("FilterRawInbCap", SW_FILTER_RAW_INB),
	NUMBER("FilterRawOutbCap", SW_FILTER_RAW_OUTB),
	NUMBER("ENP0", SW_ENHANCED_PORT0),
	NUMBER("MCastFDBTop", SW_MCAST_FDB_TOP),
	{ 0 },
};

/* A byte each for the base, the extended, Mellanox's and the second extended speed field. */
static uint32_t packed_speeds(const struct fabric *fabric, uint32_t index, uint8_t *port_info,
			      enum MAD_FIELDS base)
{
	const struct port *port = port_at(fabric, index);
	enum MAD_FIELDS extended = IB_PORT_LINK_SPEED_EXT_ACTIVE_F;
	unsigned speeds = 1U << port->rate.speed;
	uint32_t packed = mad_get_field(port_info, 0, base);

	if (base == IB_PORT_LINK_SPEED_ENABLED_F) {
		extended = IB_PORT_LINK_SPEED_EXT_ENABLED_F;
		speeds = port->enabled.speeds;
	} else if (base == IB_PORT_LINK_SPEED_SUPPORTED_F) {
		extended = IB_PORT_LINK_SPEED_EXT_SUPPORTED_F;
		speeds = port->supported.speeds;
	}
	if (port_at(fabric, end_port_of(fabric, index))->capabilities & CAPABILITY_EXTENDED_SPEEDS)
		packed |= mad_get_field(port_info, 0, extended) << 8;
	return packed | (speeds & 1U << SPEED_FDR10 ? PACKED_FDR10 : 0) |
	       (speeds & 1U << SPEED_XDR ? PACKED_XDR : 0);
}

static void write_header(FILE *out, const char *keys, const struct column *columns)
{
	fputs(keys, out);
	for (const struct column *column = columns; column->name; column++)
		fprintf(out, ",%s", column->name);
	fputc('\n', out);
}

/* The rest of a row. */
static void write_cells(FILE *out, const struct fabric *fabric, uint32_t port, enum raw_kind kind,
			const struct column *columns)
{
	uint8_t *bytes = fabric_raw(fabric, port, kind, 0);

	for (const struct column *column = columns; column->name; column++) {
		if (!bytes || column->format == WITHHELD ||
		    (column->format == MASK2 &&
		     !(port_at(fabric, port)->capabilities & CAPABILITY_HAS_MASK2)))
			fputs(",N/A", out);
		else if (column->format == HEX64)
			fprintf(out, ",%s",
				guid_label(mad_get_field64(bytes, 0, column->field)).text);
		else if (column->format == SPEEDS)
			fprintf(out, ",%u", packed_speeds(fabric, port, bytes, column->field));
		else
			fprintf(out, ",%u", mad_get_field(bytes, 0, column->field));
	}
	fputc('\n', out);
}

unsigned write_nodes_section(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;

	write_header(out, "NodeDesc", node_columns);
	for_each_node(fabric, node) {
		dump_write_text_cell(out, node_at(fabric, node)->description);
		write_cells(out, fabric, node_main_port(fabric, node), RAW_NODE_INFO, node_columns);
	}
	return fabric->nodes->len;
}

unsigned write_ports_section(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;
	unsigned rows = 0;

	write_header(out, "NodeGuid,PortGuid,PortNum", port_columns);
	for_each_port(fabric, port) {
		if (!is_attached_end_port(fabric, port) && peer_of(fabric, port) == NONE &&
		    !port_is_up(port_at(fabric, port)))
			continue;
		dump_write_port_key(out, fabric, port);
		write_cells(out, fabric, port, RAW_PORT_INFO, port_columns);
		rows++;
	}
	return rows;
}

unsigned write_switches_section(FILE *out, const struct dump *dump)
{
	const struct fabric *fabric = dump->fabric;
	unsigned rows = 0;

	write_header(out, "NodeGUID", switch_columns);
	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		if (node->type != NODE_SWITCH)
			continue;
		fputs(guid_label(node->guid).text, out);
		write_cells(out, fabric, node->first_port, RAW_SWITCH_INFO, switch_columns);
		rows++;
	}
	return rows;
}
