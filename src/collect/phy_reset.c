#include "collect/phy_reset.h"

#include "collect/asking.h"
#include "fabric/planes.h"
#include "fabric/values.h"
#include "mad/packet.h"

#include <infiniband/mad.h>

enum {
	ACCESS_REGISTER = 0xff52,
	GROUP_STATISTICAL = 0x16,
	GROUP_HISTOGRAM = 0x23,
	BY_IB_PORT_NUMBER = 1 << 6,
	REGISTER_STATUS = PAYLOAD_OFFSET + 2,
};

struct reset {
	struct asker *asker;
	const struct fabric *fabric;
	uint32_t port;
	const char **failure;
};

static void note_failure(void *context, enum outcome outcome, const uint8_t *mad)
{
	const struct reset *reset = context;

	if (outcome != OUTCOME_ANSWERED)
		*reset->failure = outcome == OUTCOME_REFUSED ? "refused" : "unanswered";
}

static void note_register_failure(void *context, enum outcome outcome, const uint8_t *mad)
{
	note_failure(context, mad && mad[REGISTER_STATUS] & 0x7f ? OUTCOME_REFUSED : outcome, mad);
}

static void send_set(const struct reset *reset, struct asker_request request)
{
	request.port = reset->port;
	request.is_set = true;
	request.data_offset = PAYLOAD_OFFSET;
	request.context = reset;
	request.context_size = sizeof(*reset);
	asker_ask(reset->asker, &request);
}

/*
 * A write of PPCNT's first 44 bytes, in the wrapping of mstflint's mtcr_ul/packets_layout.c. One
 * group is named, since "all groups" would take the standard counters with it.
 */
static void reset_group(const struct reset *reset, uint8_t group)
{
	const struct node *node = node_of(reset->fabric, reset->port);
	uint8_t number = port_at(reset->fabric, reset->port)->number;
	uint8_t plane = node->type == NODE_SWITCH ? 0 : plane_of(reset->fabric, reset->port);
	uint8_t local_port = plane ? (number - 1) / node->plane_count + 1 : number;
	uint8_t numbering = on_switch(reset->fabric, reset->port) ? BY_IB_PORT_NUMBER : 0;
	/* clang-format off */
	const uint8_t data[] = {
		0x08, 4, 0, 0, /* an operation, of 4 words: */
		0x50, 0x08, 2, 1, /* PPCNT, write, register access */
		0, 0, 0, 0, 0, 0, 0, 0,
		0x18, 12, 0, 0, /* a register, of 12 words with this one: */
		0, local_port, numbering, group,
		0x80, 0, plane, 0, /* clr */
	};
	/* clang-format on */

	send_set(reset, (struct asker_request){ .management_class = IB_SMI_DIRECT_CLASS,
						.attribute = ACCESS_REGISTER,
						.variant = group,
						.data = data,
						.data_size = sizeof(data),
						.answer = note_register_failure });
}

/* As perfquery does: every counter is selected, and set to zero. */
static void reset_attribute(const struct reset *reset, uint16_t attribute)
{
	uint8_t data[16] = { 0, port_at(reset->fabric, reset->port)->number };

	if (attribute == IB_GSI_PORT_EXT_SPEEDS_COUNTERS)
		mad_set_field64(data, 0, IB_PESC_COUNTER_SELECT_F, UINT64_MAX);
	else
		data[3] = attribute == IB_GSI_PORT_RCV_ERROR_DETAILS ? 0x3f : 0x0f;
	send_set(reset, (struct asker_request){ .management_class = IB_PERFORMANCE_CLASS,
						.attribute = attribute,
						.data = data,
						.data_size = sizeof(data),
						.answer = note_failure });
}

static bool has_value(const struct reset *reset, const char *prefix)
{
	for_each_value(reset->fabric, reset->port, value)
		if (g_str_has_prefix(value->name, prefix))
			return true;
	return false;
}

static void reset_port(const struct reset *reset)
{
	*reset->failure = has_value(reset, VALUE_PHY_SOURCE) ? NULL : "not readable";
	if (has_value(reset, VALUE_PHY_SECONDS))
		reset_group(reset, GROUP_STATISTICAL);
	if (has_value(reset, "fec_histogram_"))
		reset_group(reset, GROUP_HISTOGRAM);
	if (has_value(reset, "fec_corrected_blocks"))
		reset_attribute(reset, IB_GSI_PORT_EXT_SPEEDS_COUNTERS);
	if (has_value(reset, "rcv_"))
		reset_attribute(reset, IB_GSI_PORT_RCV_ERROR_DETAILS);
	if (has_value(reset, "discards_"))
		reset_attribute(reset, IB_GSI_PORT_XMIT_DISCARD_DETAILS);
}

bool reset_phy_counters(struct transport *transport, const struct collect_options *options,
			struct fabric *fabric, const bool *selected, const char **failures,
			GError **error)
{
	struct asker *asker = asker_new(transport, options, fabric, NULL);

	for_each_port(fabric, port)
		if (selected[port])
			reset_port(&(struct reset){ asker, fabric, port, &failures[port] });
	return asker_finish(asker, error);
}
