#include "mad/packet.h"

#include <endian.h>
#include <infiniband/mad.h>
#include <string.h>

enum {
	TRANSACTION_LOW_OFFSET = 12,
	SMP_PAYLOAD_SIZE = 64,
	STATUS_BUSY = 1,
	MODIFIER_FLAG = 31, /* PortInfo's SMSupportsExtendedSpeeds, which need not be echoed */
};

bool question_is_smp(const struct question *question)
{
	return question->management_class == IB_SMI_DIRECT_CLASS;
}

void packet_encode(uint8_t *packet, const struct question *question, const struct address *address,
		   uint32_t transaction)
{
	ib_rpc_t rpc = {
		.mgtclass = question->management_class,
		.method = question->is_set ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET,
		.attr = { .id = question->attribute, .mod = address->modifier },
		.trid = transaction,
		.mkey = address->m_key,
	};
	ib_dr_path_t path = { .cnt = address->route.hops };

	memcpy(path.p, address->route.ports, address->route.hops + 1);
	mad_encode(packet, &rpc, &path, NULL);
}

uint32_t packet_transaction(const uint8_t *packet)
{
	uint32_t low;

	memcpy(&low, packet + TRANSACTION_LOW_OFFSET, sizeof(low));
	return be32toh(low);
}

enum packet_verdict packet_judge(struct arrival *arrival, const struct question *question,
				 const struct address *address, uint8_t selected_port)
{
	uint8_t *packet = arrival->packet;
	bool smp = question_is_smp(question);

	if (arrival->length < (smp ? PAYLOAD_OFFSET + SMP_PAYLOAD_SIZE : PACKET_SIZE) ||
	    mad_get_field(packet, 0, IB_MAD_BASEVER_F) != 1 ||
	    mad_get_field(packet, 0, IB_MAD_MGMTCLASS_F) != question->management_class ||
	    !mad_get_field(packet, 0, IB_MAD_RESPONSE_F) ||
	    mad_get_field(packet, 0, IB_MAD_METHOD_F) != IB_MAD_METHOD_GET ||
	    (smp && !mad_get_field(packet, 0, IB_DRSMP_DIRECTION_F)))
		return PACKET_MALFORMED;

	unsigned status = mad_get_field(packet, 0, smp ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F);
	uint32_t modifier_change = mad_get_field(packet, 0, IB_MAD_ATTRMOD_F) ^ address->modifier;

	if (status & STATUS_BUSY)
		return PACKET_BUSY;
	if (status)
		return PACKET_REFUSED;
	if (mad_get_field(packet, 0, IB_MAD_ATTRID_F) != question->attribute ||
	    modifier_change & ~(1U << MODIFIER_FLAG) ||
	    (question->selects_port && packet[PAYLOAD_OFFSET + 1] != selected_port))
		return PACKET_MALFORMED;
	return PACKET_GOOD;
}
