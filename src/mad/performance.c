#include "mad/performance.h"

#include <glib.h>
#include <infiniband/mad.h>

/* ClassPortInfo's CapabilityMask and CapabilityMask2. */
enum {
	HAS_ALL_PORT_SELECT = 1 << 8,
	HAS_WIDE_TRAFFIC = 1 << 9,
	HAS_WIDE_TRAFFIC_WITHOUT_CASTS = 1 << 10,
	HAS_XMIT_WAIT = 1 << 12,
	HAS_QP1_DROPPED = 1 << 15,
	HAS2_WIDE_ERRORS = 1 << 1,
};

enum {
	QP1_DROPPED_BYTE = 20, /* libibmad's IB_PC_QP1_DROP_F points at VL15Dropped */
	SELECT2 = 16, /* select bits from here on are in CounterSelect2 */
};

static const struct counter_layout {
	enum MAD_FIELDS narrow_field, wide_field;
	uint8_t narrow_select, wide_select;
} layouts[COUNTER_COUNT] = {
	{ IB_PC_ERR_SYM_F, IB_PC_EXT_ERR_SYM_F, 0, SELECT2 + 0 },
	{ IB_PC_LINK_RECOVERS_F, IB_PC_EXT_LINK_RECOVERS_F, 1, SELECT2 + 1 },
	{ IB_PC_LINK_DOWNED_F, IB_PC_EXT_LINK_DOWNED_F, 2, SELECT2 + 2 },
	{ IB_PC_ERR_RCV_F, IB_PC_EXT_ERR_RCV_F, 3, SELECT2 + 3 },
	{ IB_PC_ERR_PHYSRCV_F, IB_PC_EXT_ERR_PHYSRCV_F, 4, SELECT2 + 4 },
	{ IB_PC_ERR_SWITCH_REL_F, IB_PC_EXT_ERR_SWITCH_REL_F, 5, SELECT2 + 5 },
	{ IB_PC_XMT_DISCARDS_F, IB_PC_EXT_XMT_DISCARDS_F, 6, SELECT2 + 6 },
	{ IB_PC_ERR_XMTCONSTR_F, IB_PC_EXT_ERR_XMTCONSTR_F, 7, SELECT2 + 7 },
	{ IB_PC_ERR_RCVCONSTR_F, IB_PC_EXT_ERR_RCVCONSTR_F, 8, SELECT2 + 8 },
	{ IB_PC_ERR_LOCALINTEG_F, IB_PC_EXT_ERR_LOCALINTEG_F, 9, SELECT2 + 9 },
	{ IB_PC_ERR_EXCESS_OVR_F, IB_PC_EXT_ERR_EXCESS_OVR_F, 10, SELECT2 + 10 },
	{ IB_PC_VL15_DROPPED_F, IB_PC_EXT_VL15_DROPPED_F, 11, SELECT2 + 11 },
	{ IB_NO_FIELD, IB_PC_EXT_QP1_DROP_F, SELECT2 + 1, SELECT2 + 13 },
	{ IB_PC_XMT_WAIT_F, IB_PC_EXT_XMT_WAIT_F, SELECT2 + 0, SELECT2 + 12 },
	{ IB_PC_XMT_BYTES_F, IB_PC_EXT_XMT_BYTES_F, 12, 0 },
	{ IB_PC_RCV_BYTES_F, IB_PC_EXT_RCV_BYTES_F, 13, 1 },
	{ IB_PC_XMT_PKTS_F, IB_PC_EXT_XMT_PKTS_F, 14, 2 },
	{ IB_PC_RCV_PKTS_F, IB_PC_EXT_RCV_PKTS_F, 15, 3 },
	{ IB_NO_FIELD, IB_PC_EXT_XMT_UPKTS_F, 0, 4 },
	{ IB_NO_FIELD, IB_PC_EXT_RCV_UPKTS_F, 0, 5 },
	{ IB_NO_FIELD, IB_PC_EXT_XMT_MPKTS_F, 0, 6 },
	{ IB_NO_FIELD, IB_PC_EXT_RCV_MPKTS_F, 0, 7 },
};

#define JUDGED COUNTERS_BELOW(JUDGED_COUNTER_COUNT)
#define BASIC_TRAFFIC (COUNTERS_BELOW(COUNTER_UNICAST_XMIT_PACKETS) & ~JUDGED)

const struct counter_support basic_counter_support = {
	.narrow = COUNTERS_BELOW(COUNTER_QP1_DROPPED) | BASIC_TRAFFIC,
};

struct counter_support decode_counter_support(uint8_t *class_port_info)
{
	unsigned mask = mad_get_field(class_port_info, 0, IB_CPI_CAPMASK_F);
	unsigned mask2 = mad_get_field(class_port_info, 0, IB_CPI_CAPMASK2_F);
	struct counter_support support = basic_counter_support;

	support.sums_ports = mask & HAS_ALL_PORT_SELECT;
	if (mask & HAS_XMIT_WAIT)
		support.narrow |= COUNTER_BIT(COUNTER_XMIT_WAIT);
	if (mask & HAS_QP1_DROPPED)
		support.narrow |= COUNTER_BIT(COUNTER_QP1_DROPPED);
	if (mask & HAS_WIDE_TRAFFIC)
		support.wide = COUNTERS_BELOW(COUNTER_COUNT) & ~JUDGED;
	else if (mask & HAS_WIDE_TRAFFIC_WITHOUT_CASTS)
		support.wide = BASIC_TRAFFIC;
	if (support.wide && mask2 & HAS2_WIDE_ERRORS)
		support.wide |= JUDGED;
	return support;
}

/* As in perfquery, the two optional counters need their capability bits here too. */
uint32_t clearable_wide_counters(const struct counter_support *support)
{
	uint32_t optional = COUNTER_BIT(COUNTER_XMIT_WAIT) | COUNTER_BIT(COUNTER_QP1_DROPPED);

	return support->wide & (support->narrow | ~optional);
}

void decode_narrow_counters(uint8_t *payload, uint32_t wanted, struct counters *counters)
{
	for_each_counter(counter, COUNTER_COUNT) {
		const struct counter_layout *layout = &layouts[counter];

		if (!(wanted & COUNTER_BIT(counter)))
			continue;

		uint32_t value = counter == COUNTER_QP1_DROPPED
					 ? (uint32_t)payload[QP1_DROPPED_BYTE] << 8 |
						   payload[QP1_DROPPED_BYTE + 1]
					 : mad_get_field(payload, 0, layout->narrow_field);

		counters_add_narrow(counters, counter, value);
	}
}

void decode_wide_counters(uint8_t *payload, uint32_t wanted, struct counters *counters)
{
	for_each_counter(counter, COUNTER_COUNT)
		if (wanted & COUNTER_BIT(counter))
			counters_add_wide(counters, counter,
					  mad_get_field64(payload, 0, layouts[counter].wide_field));
}

static uint32_t select_bits(uint32_t counters, bool wide)
{
	uint32_t bits = 0;

	for_each_counter(counter, COUNTER_COUNT)
		if (counters & COUNTER_BIT(counter))
			bits |= 1U << (wide ? layouts[counter].wide_select
					    : layouts[counter].narrow_select);
	return bits;
}

void encode_narrow_counters(uint8_t *payload, unsigned port, uint32_t clear)
{
	uint32_t bits = select_bits(clear, false);

	mad_set_field(payload, 0, IB_PC_PORT_SELECT_F, port);
	mad_set_field(payload, 0, IB_PC_COUNTER_SELECT_F, bits & 0xffff);
	mad_set_field(payload, 0, IB_PC_COUNTER_SELECT2_F, bits >> SELECT2);
}

void encode_wide_counters(uint8_t *payload, unsigned port, uint32_t clear)
{
	uint32_t bits = select_bits(clear, true);

	mad_set_field(payload, 0, IB_PC_EXT_PORT_SELECT_F, port);
	mad_set_field(payload, 0, IB_PC_EXT_COUNTER_SELECT_F, bits & 0xffff);
	mad_set_field(payload, 0, IB_PC_EXT_COUNTER_SELECT2_F, bits >> SELECT2);
}
