/*
 * Which vendor MADs go to which device. Registers are read with AccessRegisterGMP, as in mstflint's
 * mtcr_ul/mtcr_ib_ofed.c: it is the one way that is a Get. A register's status is the MAD's, so
 * ibvet sees each refusal and stops asking that kind of device.
 */
#include "nvidia.h"

#include "bytes.h"
#include "devices.h"

#include <stdlib.h>

enum {
	VENDOR_MELLANOX = 0x0002c9,
	CLASS_VENDOR = 0x0a,
	GENERAL_INFO = 0x0017,
	ACCESS_REGISTER = 0x0051,
	/* After the vendor key and the block number. All that is decoded is in block 0. */
	REGISTER_OFFSET = IBVET_MAD_HEADER_SIZE + 8 + 4,
	BY_IB_PORT_NUMBER = 1 << 6, /* pnat, in byte 2 */
	/* mlxlink/modules/mlxlink_enums.h: up to two for each port, and 148 on Quantum-3. */
	MOST_LOCAL_PORTS = 148,
	PAM4_LANE_GBPS = 50, /* slower lanes have too few errors for a histogram to tell anything */
};

enum question {
	ASK_CHIP_TEMPERATURE,
	ASK_IB_PORT,
	ASK_LANES,
	ASK_LABEL,
	ASK_ERROR_RATES,
	ASK_MODULE,
	ASK_LINK_DOWN,
	ASK_BINS,
	ASK_HISTOGRAM,
};

/*
 * From mstflint's tools_layouts/adb/prm/switch/ext/register_access_table.adb. All bits that are not
 * set here must stay zero: some clear counters, even in a Get.
 */
static const struct register_request {
	uint16_t id;
	uint8_t head[8];
} requests[] = {
	[ASK_CHIP_TEMPERATURE] = { 0x900a, { 0 } }, /* MTMP, sensor 0 */
	[ASK_IB_PORT] = { 0x500a, { 0 } }, /* PLIB */
	[ASK_LANES] = { 0x5002, { 0 } }, /* PMLP */
	[ASK_LABEL] = { 0x504a, { 0 } }, /* PLLP */
	[ASK_ERROR_RATES] = { 0x5008, { [3] = 0x16 } }, /* PPCNT, the statistical group */
	[ASK_MODULE] = { 0x5031, { [4] = 1 << 5, [7] = 3 } }, /* PDDR page 3, in microwatts */
	[ASK_LINK_DOWN] = { 0x5031, { [7] = 6 } }, /* PDDR page 6 */
	[ASK_BINS] = { 0x503e, { 0 } }, /* PPHCR */
	[ASK_HISTOGRAM] = { 0x5008, { [3] = 0x23 } }, /* PPCNT, the histogram */
};

struct progress {
	unsigned *open_mappings; /* for each node: questions that its ports' questions wait for */
	struct lane_map *lanes; /* for each port */
	struct bins *bins; /* likewise */
};

static ibvet_reply_function on_mapping, on_register;

/* `number` is a local port, which is the chip's own numbering, unless `flags` say otherwise. */
static void ask_register(struct ibvet_scan *scan, uint32_t port, enum question question,
			 uint8_t number, uint8_t flags, ibvet_reply_function *on_reply)
{
	struct register_request request = requests[question];
	struct ibvet_port own = ibvet_port_at(scan, port);
	uint8_t plane = adapter_plane(scan, &own);

	/* As in the kernel's query_ib_ppcnt(): an adapter's planes are one local port. */
	request.head[1] = plane ? (number - 1) / own.plane_count + 1 : number;
	request.head[2] = flags;
	if (plane && (question == ASK_ERROR_RATES || question == ASK_HISTOGRAM))
		request.head[6] |= plane;
	else if (plane && question == ASK_BINS)
		request.head[3] |= plane << 4;
	scan->api->ask(scan, &(struct ibvet_query){
				     .size = sizeof(struct ibvet_query),
				     .port = port,
				     .management_class = CLASS_VENDOR,
				     .attribute = ACCESS_REGISTER,
				     .modifier = request.id,
				     .variant = question,
				     .data_offset = REGISTER_OFFSET,
				     .data_size = sizeof(request.head),
				     .data = request.head,
				     .on_reply = on_reply,
				     .tag = number,
			     });
}

/* Every register that is about one port's link is addressed here. */
static void ask_port_register(struct ibvet_scan *scan, uint32_t index, enum question question)
{
	struct ibvet_port port = ibvet_port_at(scan, index);
	bool on_switch = ibvet_node_at(scan, port.node).type == IBVET_SWITCH;

	ask_register(scan, index, question, port.number, on_switch ? BY_IB_PORT_NUMBER : 0,
		     on_register);
}

static void take_bins(struct ibvet_scan *scan, uint32_t port, const uint8_t *reg)
{
	struct progress *progress = scan->data;

	progress->bins[port] = decode_bins(reg);
	if (progress->bins[port].count)
		ask_port_register(scan, port, ASK_HISTOGRAM);
}

static void on_register(struct ibvet_scan *scan, const struct ibvet_query *query,
			enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (!mad)
		return;

	const struct progress *progress = scan->data;
	const uint8_t *reg = mad + REGISTER_OFFSET;
	uint32_t port = query->port;

	if (query->variant == ASK_CHIP_TEMPERATURE)
		decode_chip_temperature(scan, port - ibvet_port_at(scan, port).number, reg);
	else if (query->variant == ASK_LABEL)
		decode_label(scan, port, reg);
	else if (query->variant == ASK_ERROR_RATES)
		decode_error_rates(scan, port, reg);
	else if (query->variant == ASK_MODULE)
		decode_module(scan, port, reg, &progress->lanes[port]);
	else if (query->variant == ASK_BINS)
		take_bins(scan, port, reg);
	else if (query->variant == ASK_HISTOGRAM)
		decode_histogram(scan, port, reg, &progress->bins[port]);
	else
		decode_link_down(scan, port, reg);
}

/* A switch also tells of its ports that are down. An adapter's have no address. */
static void ask_ports(struct ibvet_scan *scan, const struct ibvet_node *node)
{
	ask_ber_limits(scan, node);
	for (uint32_t number = 1; number <= node->port_count; number++) {
		uint32_t index = node->first_port + number;
		struct ibvet_port port = ibvet_port_at(scan, index);

		if (port.is_internal || (node->type != IBVET_SWITCH && !is_cabled(&port)))
			continue;
		if (port.is_up)
			ask_port_register(scan, index, ASK_ERROR_RATES);
		if (port.is_up && port.lanes && port.gbps / port.lanes >= PAM4_LANE_GBPS)
			ask_port_register(scan, index, ASK_BINS);
		ask_port_register(scan, index, ASK_MODULE);
		ask_port_register(scan, index, ASK_LINK_DOWN);
	}
}

static void ask_mapping(struct ibvet_scan *scan, uint32_t port, enum question question,
			uint8_t local_port)
{
	struct progress *progress = scan->data;

	progress->open_mappings[ibvet_port_at(scan, port).node]++;
	ask_register(scan, port, question, local_port, 0, on_mapping);
}

static void close_mapping(struct ibvet_scan *scan, uint32_t index)
{
	struct progress *progress = scan->data;
	struct ibvet_node node = ibvet_node_at(scan, index);

	if (!--progress->open_mappings[index])
		ask_ports(scan, &node);
}

static void on_mapping(struct ibvet_scan *scan, const struct ibvet_query *query,
		       enum ibvet_outcome outcome, const uint8_t *mad)
{
	struct progress *progress = scan->data;
	uint32_t index = ibvet_port_at(scan, query->port).node;
	struct ibvet_node node = ibvet_node_at(scan, index);

	if (mad && query->variant == ASK_IB_PORT) {
		uint32_t number = bits_at(mad + REGISTER_OFFSET, 0, 0, 10);

		if (number && number <= node.port_count &&
		    !ibvet_port_at(scan, node.first_port + number).is_internal)
			ask_mapping(scan, node.first_port + number, ASK_LANES, query->tag);
	} else if (mad) {
		struct lane_map map = decode_lane_map(mad + REGISTER_OFFSET);

		/* The local ports that a split would need have no lanes. */
		if (map.width)
			progress->lanes[query->port] = map;
		if (map.width && node.type == IBVET_SWITCH)
			ask_register(scan, query->port, ASK_LABEL, query->tag, 0, on_register);
	}
	close_mapping(scan, index);
}

/* Lanes and labels go by local port only, so a switch is first asked which port each one is. */
static void map_ports(struct ibvet_scan *scan, uint32_t index)
{
	struct progress *progress = scan->data;
	struct ibvet_node node = ibvet_node_at(scan, index);

	progress->open_mappings[index] = 1;
	if (node.type == IBVET_SWITCH) {
		for (unsigned local = 1; local <= 2 * node.port_count && local <= MOST_LOCAL_PORTS;
		     local++)
			ask_mapping(scan, node.first_port, ASK_IB_PORT, local);
	} else {
		for (uint32_t number = 1; number <= node.port_count; number++) {
			struct ibvet_port port = ibvet_port_at(scan, node.first_port + number);

			if (is_cabled(&port))
				ask_mapping(scan, node.first_port + number, ASK_LANES, number);
		}
	}
	close_mapping(scan, index);
}

static void on_general_info(struct ibvet_scan *scan, const struct ibvet_query *query,
			    enum ibvet_outcome outcome, const uint8_t *mad)
{
	struct ibvet_port port = ibvet_port_at(scan, query->port);

	if (outcome == IBVET_UNANSWERED)
		ask_firmware_by_smp(scan, query->port);
	if (!mad || !decode_general_info(scan, query->port - port.number, mad))
		return;
	if (scan->wants_devices && !port.number)
		ask_chassis(scan, query->port);
	if (!scan->data)
		return;
	ask_register(scan, query->port, ASK_CHIP_TEMPERATURE, 0, 0, on_register);
	map_ports(scan, port.node);
}

static void collected(struct ibvet_scan *scan)
{
	struct progress *progress = scan->data;

	if (progress) {
		free(progress->open_mappings);
		free(progress->lanes);
		free(progress->bins);
		free(progress);
	}
	scan->data = NULL;
}

/* Without memory no register is read, and the ports are reported as not checked. */
static void start_progress(struct ibvet_scan *scan)
{
	struct progress *progress = scan->data = malloc(sizeof(*progress));

	if (!progress)
		return;
	progress->open_mappings = calloc(scan->node_count, sizeof(*progress->open_mappings));
	progress->lanes = calloc(scan->port_count, sizeof(*progress->lanes));
	progress->bins = calloc(scan->port_count, sizeof(*progress->bins));
	if (!progress->open_mappings || !progress->lanes || !progress->bins)
		collected(scan);
}

static void collect(struct ibvet_scan *scan)
{
	if (scan->wants_phy)
		start_progress(scan);
	if (scan->wants_devices) {
		ask_virtual_ports(scan);
		ask_congestion_control(scan);
	}
	for (uint32_t index = 0; index < scan->node_count; index++) {
		struct ibvet_node node = ibvet_node_at(scan, index);
		uint32_t port = addressable_port(scan, &node);

		if (node.vendor_id == VENDOR_MELLANOX && node.type != IBVET_AGGREGATION_NODE &&
		    port != IBVET_NONE)
			scan->api->ask(scan, &(struct ibvet_query){
						     .size = sizeof(struct ibvet_query),
						     .port = port,
						     .management_class = CLASS_VENDOR,
						     .attribute = GENERAL_INFO,
						     .on_reply = on_general_info,
					     });
	}
}

const struct ibvet_plugin ibvet_plugin = {
	.abi = IBVET_PLUGIN_ABI,
	.size = sizeof(struct ibvet_plugin),
	.name = "nvidia",
	.version = IBVET_VERSION,
	.summary = "firmware; with --phy: bit error rates, modules, fans, power and settings",
	.checks = nvidia_checks,
	.collect = collect,
	.collected = collected,
	.check = check_ports,
};
