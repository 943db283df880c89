#include "agent.h"

#include <endian.h>
#include <string.h>

#include "adaptive.h"
#include "admission.h"
#include "counters.h"
#include "equipment.h"
#include "ibsim.h"
#include "links.h"
#include "phy.h"
#include "phy_counters.h"
#include "phy_limits.h"
#include "planes.h"
#include "replay.h"
#include "vendor.h"

enum {
	MAX_HOPS = 63
};
enum {
	PORT_INFO_LID = 16,
	PORT_INFO_SM_LID = 18,
	PORT_INFO_LMC = 34
};

static struct port *port_at(uint32_t index)
{
	return index ? &fabric->ports[index] : NULL;
}

/* The port by which a request reaches its node, or NULL if it leads nowhere. */
static struct port *target_of(const struct packet *request)
{
	if (class_of(request) != CLASS_SMI_DIRECT)
		return port_at(fabric->port_of_lid[be16toh(request->header.lid)]);

	struct port *port = port_at(run->port);
	int hops = request->mad[MAD_HOP_COUNT];

	if (hops > MAX_HOPS)
		return NULL;
	for (int hop = 1; port && hop <= hops; hop++) {
		int out = request->mad[MAD_INITIAL_PATH + hop];

		port = out <= port->last_number ? port_at(port[out - port->number].peer) : NULL;
	}
	return port;
}

/* The port that holds the LID and the M_Key. */
static struct port *end_port(struct port *target)
{
	return target->on_switch ? target - target->number : target;
}

/* The port that an SMP is about. Port 0 stands for the node. */
static struct port *subject_of(const struct packet *request, struct port *target)
{
	int attribute = attribute_of(request);
	uint8_t number = request->mad[MAD_MODIFIER + 3];
	struct port *port0 = target - target->number;

	if (attribute != SMP_PORT_INFO && attribute != SMP_MLNX_PORT_INFO &&
	    attribute != SMP_PORT_INFO_EXTENDED)
		return port0;
	return number && number <= target->last_number ? port0 + number : end_port(target);
}

static bool ibsim_knows(const struct packet *request)
{
	int id = attribute_of(request);

	if (method_of(request) != METHOD_GET && method_of(request) != METHOD_SET)
		return true; /* traps, reports and SA methods go to a program, not to a device */
	if (is_smp(request))
		return (id >= 0x10 && id <= 0x12) || (id >= 0x14 && id <= 0x19) || id == 0x1b ||
		       id == 0x20 || id == SMP_MLNX_PORT_INFO;
	if (class_of(request) == CLASS_PERF)
		return id == PERF_CLASS_PORT_INFO || id == PERF_COUNTERS ||
		       (id >= 0x15 && id <= PERF_COUNTERS_EXTENDED);
	return class_of(request) == CLASS_SA;
}

bool agent_ask(const struct packet *request, uint16_t tag)
{
	struct port *target = target_of(request);
	struct packet question = *request;
	bool retrains = false;

	if (target && has_wrong_key(request, end_port(target)))
		return false;
	if (target && class_of(request) == CLASS_SMI_DIRECT && links_block(request))
		return false;
	if (target && is_smp(request) && attribute_of(request) == SMP_PORT_INFO &&
	    method_of(request) == METHOD_SET && !run->is_manager)
		retrains = links_take_set(subject_of(request, target), question.mad + MAD_DATA);
	if (target && is_vendor_mad(request) && chip_of(target)->vendor_mode == VENDOR_SILENT)
		return false;
	if (target && class_of(request) == CLASS_CONGESTION &&
	    chip_of(target)->vendor_mode == VENDOR_SILENT)
		return false;
	/* ibsim cannot lose by attribute what it only gets a stand-in for. */
	if (target && !ibsim_knows(request) && attribute_of(request) == target->lost_attribute)
		return false;
	if (target && class_of(request) == CLASS_PERF)
		counters_prepare(request, target);

	if (target)
		planes_readdress(&question, target, subject_of(request, target));

	/* ibsim drops what it does not know. A stand-in shows whether a refusal would get back. */
	if (!ibsim_knows(request) && is_smp(request))
		rephrase(&question, class_of(request), SMP_NODE_INFO);
	else if (!ibsim_knows(request))
		rephrase(&question, CLASS_PERF, PERF_CLASS_PORT_INFO);
	put_be(question.mad + MAD_TID_TAG, 2, tag);
	ibsim_send(&question, MAD_SIZE);
	if (retrains)
		links_tell_manager(subject_of(request, target));
	return true;
}

static void refuse(const struct packet *request, struct packet *reply)
{
	memcpy(reply->mad, request->mad, MAD_SIZE);
	reply->mad[3] = METHOD_RESPONSE | METHOD_GET;
	set_status(reply, STATUS_UNSUPPORTED_ATTRIBUTE);
}

static void record_lids(struct port *port, const uint8_t *port_info)
{
	port->lid = get_be(port_info + PORT_INFO_LID, 2);
	port->sm_lid = get_be(port_info + PORT_INFO_SM_LID, 2);
	port->lmc = port_info[PORT_INFO_LMC] & 7;

	uint32_t end = port->lid + (1U << port->lmc);

	for (uint32_t lid = port->lid; lid && lid < end && lid < TABLE_SIZE; lid++)
		fabric->port_of_lid[lid] = port - fabric->ports;
}

/* The simulated agents send their traffic by these. */
static void record_routes(const struct port *port, const struct packet *request)
{
	uint64_t first_lid = get_be(request->mad + MAD_MODIFIER, 4) * SMP_DATA_SIZE;

	if (port->on_switch && first_lid < UNICAST_LIDS)
		memcpy((uint8_t *)fabric + port->routes + first_lid, request->mad + MAD_DATA,
		       SMP_DATA_SIZE);
}

static void apply_patches(uint32_t index, uint32_t attribute, uint8_t *data)
{
	if (!index)
		return;

	const struct patch *patch = &fabric->patches[index];

	apply_patches(patch->next, attribute, data); /* older ones first */
	if (patch->attribute == attribute)
		for (int i = 0; i < SMP_DATA_SIZE; i++)
			data[i] = (data[i] & ~patch->clear[i]) | patch->set[i];
}

void agent_patch(const struct port *port, int attribute, uint8_t data[SMP_DATA_SIZE])
{
	if (run->is_manager)
		return;
	phy_amend_smp(port, attribute, data);
	apply_patches(port->patch, attribute, data);
}

/* Beyond PortInfoExtended, a node has an SMP that ibsim lacks if a patch says what is in it. */
static void answer_smp(const struct packet *request, struct packet *reply, struct port *target)
{
	const struct port *subject = subject_of(request, target);
	uint32_t index = run->is_manager ? 0 : subject->patch;

	while (index && fabric->patches[index].attribute != (uint32_t)attribute_of(request))
		index = fabric->patches[index].next;
	if (!adaptive_answer(subject, request, reply->mad + MAD_DATA) && !index &&
	    !phy_offers_smp(subject, request))
		return;
	set_status(reply, 0);
	agent_patch(subject, attribute_of(request), reply->mad + MAD_DATA);
}

void agent_amend(const struct packet *request, struct packet *reply)
{
	struct port *target = target_of(request);

	if (target && !is_smp(request))
		planes_amend(request, reply, target);
	if (target && is_busy(request, target)) {
		refuse(request, reply);
		set_status(reply, STATUS_BUSY);
		return;
	}
	if (!ibsim_knows(request)) {
		refuse(request, reply);
		if (target && !run->is_manager && vendor_answer_firmware(request, reply, target))
			return;
		if (target && is_vendor_mad(request))
			set_status(reply, vendor_answer(reply, method_of(request), target));
		else if (target && is_smp(request) && attribute_of(request) == SMP_MLNX_BER_CONFIG)
			set_status(reply, phy_limits_answer(reply, method_of(request), target));
		else if (target && class_of(request) == CLASS_CONGESTION)
			set_status(reply, congestion_answer(reply, method_of(request), target));
		else if (target && is_vport_smp(request))
			set_status(reply, vport_answer(reply, method_of(request), target));
		else if (target && is_smp(request))
			answer_smp(request, reply, target);
		else if (target && class_of(request) == CLASS_PERF)
			phy_counters_answer(request, reply, target);
		return;
	}
	if (!target || get_be(reply->mad + MAD_STATUS, 2) & ~STATUS_DIRECTION)
		return;
	if (class_of(request) == CLASS_PERF) {
		counters_amend(request, reply, target);
		phy_counters_answer(request, reply, target);
	}
	if (!is_smp(request))
		return;

	struct port *subject = subject_of(request, target);

	if (attribute_of(request) == SMP_PORT_INFO && method_of(request) == METHOD_SET &&
	    subject == end_port(subject))
		record_lids(subject, reply->mad + MAD_DATA);
	if (attribute_of(request) == SMP_PORT_INFO && run->is_manager)
		adaptive_note_sweep(subject);
	if (attribute_of(request) == SMP_UNICAST_TABLE && method_of(request) == METHOD_SET)
		record_routes(subject, request);
	planes_amend(request, reply, subject);
	agent_patch(subject, attribute_of(request), reply->mad + MAD_DATA);
	if (attribute_of(request) == SMP_PORT_INFO)
		links_amend(subject, reply->mad + MAD_DATA);
}

bool agent_replay(const struct packet *request, struct packet *reply)
{
	const struct port *target = target_of(request);

	return target && replay_answer(request, target, reply);
}
