/*
 * The virtual ports (SR-IOV) of an adapter's port, one after another. The layouts are those of
 * iba/ib_types.h in NVIDIA's OpenSM 5.24. It does not say where the modifier has a port's index, so
 * each answer must agree with the table of states, and must not be that of virtual port 0 again.
 */
#include "bytes.h"
#include "devices.h"

#include <inttypes.h>

enum {
	VENDOR_MELLANOX = 0x0002c9,
	HAS_VIRTUALIZATION = 1 << 2, /* in CapabilityMask2 */
	VIRTUALIZATION_INFO = 0xffb0,
	VPORT_INFO = 0xffb1,
	VPORT_STATES = 0xffb3,
	SMP_DATA = 64,
	INDEX_SHIFT = 16,
	STATES_PER_BLOCK = 128,
	MOST_VPORTS = 1024,
	STATE_INIT = 2,
	STATE_ACTIVE = 4,
	IS_ENABLED = 0x80,
	NEEDS_LID = 0x04,
};

/* It travels in the queries' tag. */
union vport_reading {
	struct {
		uint16_t index, top, count;
		uint8_t state; /* of this index, by the table */
	};
	uint64_t tag;
};

static ibvet_reply_function on_states;

static void ask(struct ibvet_scan *scan, uint32_t port, uint16_t attribute, uint32_t modifier,
		ibvet_reply_function *on_reply, union vport_reading reading)
{
	scan->api->ask(scan, &(struct ibvet_query){ .size = sizeof(struct ibvet_query),
						    .port = port,
						    .management_class = IBVET_CLASS_SMP,
						    .attribute = attribute,
						    .modifier = modifier,
						    .on_reply = on_reply,
						    .tag = reading.tag });
}

/* The states are read anew for each port, so that one that starts meanwhile is no contradiction. */
static void go_on(struct ibvet_scan *scan, uint32_t port, union vport_reading reading)
{
	if (reading.index > reading.top)
		scan->api->set_integer(scan, port, "vports", reading.count);
	else
		ask(scan, port, VPORT_STATES, reading.index / STATES_PER_BLOCK, on_states, reading);
}

/* ib_vport_info_t */
static void on_vport(struct ibvet_scan *scan, const struct ibvet_query *query,
		     enum ibvet_outcome outcome, const uint8_t *mad)
{
	static const char *const states[] = { [STATE_INIT] = "Init", "Armed", "Active" };
	union vport_reading reading = { .tag = query->tag };
	const struct ibvet_api *api = scan->api;
	uint32_t port = query->port, index = reading.index;
	const char *first = api->get_text(scan, port, "vport0_guid");
	char guid[24];

	if (!mad || mad[SMP_DATA] >> 4 != reading.state)
		return;

	const uint8_t *info = mad + SMP_DATA;

	snprintf(guid, sizeof(guid), "0x%016" PRIx64, be64_at(info, 12));
	if (first && !strcmp(first, guid))
		return;
	set_string(scan, port, numbered("vport", index, "guid").text, guid);
	set_string(scan, port, numbered("vport", index, "state").text, states[reading.state]);
	if (info[0] & NEEDS_LID)
		api->set_integer(scan, port, numbered("vport", index, "lid").text,
				 be16_at(info, 8));
	else if (be16_at(info, 10))
		api->set_integer(scan, port, numbered("vport", index, "lid_of").text,
				 be16_at(info, 10));
	reading.index++;
	reading.count++;
	go_on(scan, port, reading);
}

/* ib_vport_state_t. A port that is down is a function that nobody uses. */
static void on_states(struct ibvet_scan *scan, const struct ibvet_query *query,
		      enum ibvet_outcome outcome, const uint8_t *mad)
{
	union vport_reading reading = { .tag = query->tag };

	if (!mad)
		return;
	do {
		uint8_t pair = mad[SMP_DATA + reading.index % STATES_PER_BLOCK / 2];

		reading.state = reading.index % 2 ? pair & 0xf : pair >> 4;
		/* Only against port 0 can the others' answers be checked. */
		if (reading.state > STATE_ACTIVE || (!reading.index && reading.state < STATE_INIT))
			return;
		if (reading.state >= STATE_INIT) {
			ask(scan, query->port, VPORT_INFO, (uint32_t)reading.index << INDEX_SHIFT,
			    on_vport, reading);
			return;
		}
	} while (++reading.index <= reading.top && reading.index % STATES_PER_BLOCK);
	go_on(scan, query->port, reading);
}

/* ib_virtualization_info_t */
static void on_virtualization(struct ibvet_scan *scan, const struct ibvet_query *query,
			      enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (!mad)
		return;

	const uint8_t *info = mad + SMP_DATA;
	union vport_reading reading = { .top = be16_at(info, 2) };

	if (!(info[4] & IS_ENABLED))
		scan->api->set_integer(scan, query->port, "vports", 0);
	else if (reading.top <= be16_at(info, 0) && reading.top <= MOST_VPORTS)
		go_on(scan, query->port, reading);
}

void ask_virtual_ports(struct ibvet_scan *scan)
{
	for (uint32_t index = 0; index < scan->port_count; index++) {
		struct ibvet_port port = ibvet_port_at(scan, index);

		if (!is_cabled(&port) || !(port.capabilities2 & HAS_VIRTUALIZATION))
			continue;

		struct ibvet_node node = ibvet_node_at(scan, port.node);

		if (node.type == IBVET_ADAPTER && node.vendor_id == VENDOR_MELLANOX)
			ask(scan, index, VIRTUALIZATION_INFO, 0, on_virtualization,
			    (union vport_reading){ .tag = 0 });
	}
}
