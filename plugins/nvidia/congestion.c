/*
 * The settings of NVIDIA's congestion control. The layouts are the ib_cc_ structures of
 * iba/ib_types.h in NVIDIA's OpenSM 5.24. Parameters are read only where they are in use.
 */
#include "devices.h"

enum {
	VENDOR_MELLANOX = 0x0002c9,
	CLASS_CONGESTION_CONTROL = 0x21,
	SWITCH_SETTINGS = 0xff08,
	ADAPTER_SETTINGS = 0xff20,
	REACTION_PARAMETERS = 0xff21,
	NOTIFICATION_PARAMETERS = 0xff22,
	DATA = 64,
	SWITCH_IS_ON = 0x01,
	NOTIFIES = 0x80,
	REACTS = 0x40,
};

static const struct parameter {
	const char *name;
	uint16_t attribute;
	uint8_t offset, size;
} parameters[] = {
	{ "cc_aqs_weight", SWITCH_SETTINGS, 2, 1 },
	{ "cc_aqs_time", SWITCH_SETTINGS, 3, 1 },
	{ "cc_rpg_time_reset", REACTION_PARAMETERS, 4, 4 },
	{ "cc_rpg_byte_reset", REACTION_PARAMETERS, 8, 4 },
	{ "cc_rpg_threshold", REACTION_PARAMETERS, 15, 1 },
	{ "cc_rpg_max_rate", REACTION_PARAMETERS, 16, 4 },
	{ "cc_rpg_ai_rate", REACTION_PARAMETERS, 22, 2 },
	{ "cc_rpg_hai_rate", REACTION_PARAMETERS, 26, 2 },
	{ "cc_rpg_gd", REACTION_PARAMETERS, 31, 1 },
	{ "cc_rpg_min_dec_fac", REACTION_PARAMETERS, 35, 1 },
	{ "cc_rpg_min_rate", REACTION_PARAMETERS, 36, 4 },
	{ "cc_rate_to_set_on_first_cnp", REACTION_PARAMETERS, 40, 4 },
	{ "cc_dce_tcp_g", REACTION_PARAMETERS, 46, 2 },
	{ "cc_dce_tcp_rtt", REACTION_PARAMETERS, 48, 4 },
	{ "cc_rate_reduce_monitor_period", REACTION_PARAMETERS, 52, 4 },
	{ "cc_initial_alpha_value", REACTION_PARAMETERS, 58, 2 },
	{ "cc_min_time_between_cnps", NOTIFICATION_PARAMETERS, 2, 2 },
	{ "cc_cnp_sl", NOTIFICATION_PARAMETERS, 7, 1 },
};

static ibvet_reply_function on_adapter;

static void ask(struct ibvet_scan *scan, uint32_t port, uint16_t attribute,
		ibvet_reply_function *on_reply, uint64_t tag)
{
	scan->api->ask(scan, &(struct ibvet_query){ .size = sizeof(struct ibvet_query),
						    .port = port,
						    .management_class = CLASS_CONGESTION_CONTROL,
						    .attribute = attribute,
						    .on_reply = on_reply,
						    .tag = tag });
}

static void decode_parameters(struct ibvet_scan *scan, const struct ibvet_query *query,
			      const uint8_t *mad)
{
	for (const struct parameter *each = parameters; each < parameters + COUNT_OF(parameters);
	     each++) {
		int64_t value = 0;

		if (each->attribute != query->attribute)
			continue;
		for (unsigned i = 0; i < each->size; i++)
			value = value << 8 | mad[DATA + each->offset + i];
		scan->api->set_integer(scan, query->port, each->name, value);
	}
}

static void conclude(struct ibvet_scan *scan, uint32_t port, bool is_on)
{
	set_string(scan, port, "congestion_control", is_on ? "on" : "off");
}

static void on_switch(struct ibvet_scan *scan, const struct ibvet_query *query,
		      enum ibvet_outcome outcome, const uint8_t *mad)
{
	if (!mad)
		return;

	bool is_on = mad[DATA] & SWITCH_IS_ON;

	scan->api->set_integer(scan, query->port, "cc_enabled", is_on);
	if (is_on)
		decode_parameters(scan, query, mad);
	conclude(scan, query->port, is_on);
}

/* The tag has the roles whose parameters are still to be asked for. */
static void on_adapter(struct ibvet_scan *scan, const struct ibvet_query *query,
		       enum ibvet_outcome outcome, const uint8_t *mad)
{
	bool is_first = query->attribute == ADAPTER_SETTINGS;

	if (outcome == IBVET_UNANSWERED || (is_first && !mad))
		return;

	uint64_t roles = is_first ? mad[DATA] & (REACTS | NOTIFIES) : query->tag;

	if (is_first) {
		scan->api->set_integer(scan, query->port, "cc_reacts", !!(roles & REACTS));
		scan->api->set_integer(scan, query->port, "cc_notifies", !!(roles & NOTIFIES));
	} else if (mad) {
		decode_parameters(scan, query, mad);
	}
	if (roles & REACTS)
		ask(scan, query->port, REACTION_PARAMETERS, on_adapter, roles & NOTIFIES);
	else if (roles)
		ask(scan, query->port, NOTIFICATION_PARAMETERS, on_adapter, 0);
	else
		conclude(scan, query->port, !is_first);
}

void ask_congestion_control(struct ibvet_scan *scan)
{
	for (uint32_t index = 0; index < scan->port_count; index++) {
		struct ibvet_port port = ibvet_port_at(scan, index);
		struct ibvet_node node = ibvet_node_at(scan, port.node);

		if (node.vendor_id != VENDOR_MELLANOX)
			continue;
		if (node.type == IBVET_SWITCH && !port.number)
			ask(scan, index, SWITCH_SETTINGS, on_switch, 0);
		else if (node.type == IBVET_ADAPTER && is_cabled(&port))
			ask(scan, index, ADAPTER_SETTINGS, on_adapter, 0);
	}
}
