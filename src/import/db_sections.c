/* What the sections of ibdiagnet2.db_csv mean. */
#include "import/db_csv.h"

#include <string.h>

enum {
	DEFAULT_PAUSE_S = 1
};

static void read_run(struct db_row *row)
{
	g_auto(GStrv) pause =
		pattern_match(PATTERN("pm_pause_time[= ]+(\\d{1,7})"), db_text(row, "args"));

	row->draft->time_us = parse_dump_time(db_text(row, "date"), "%F %T");
	row->draft->pause_seconds = pause ? digits_value(pause[1]) : 0;
}

const char *db_unguarded(const char *text)
{
	return text + (*text == '\'' && text[1] && strchr("=+-@", text[1]));
}

static void read_node(struct db_row *row)
{
	uint64_t guid = db_value(row, "nodeguid"), type = db_value(row, "nodetype"),
		 ports = db_value(row, "numports");
	struct draft_node *node = draft_node(row->draft, guid_label(guid).text, row->line);

	if (node->is_described && row->notes->has_clones)
		return;
	node->facts = (struct node){ .guid = guid,
				     .system_guid = db_value(row, "systemimageguid"),
				     .description = draft_text(
					     row->draft, db_unguarded(db_text(row, "nodedesc"))),
				     .vendor_id = db_value(row, "vendorid"),
				     .revision = db_value(row, "revision"),
				     .device_id = db_value(row, "deviceid"),
				     .type = type,
				     .port_count = ports };
	if (*row->error)
		return;
	if (node->is_described)
		draft_fail(row->draft, row->line, row->error,
			   "%s is already on line %u; does the file hold two runs?",
			   guid_label(guid).text, node->line);
	else if (type < NODE_ADAPTER || type > NODE_ROUTER || !ports || ports > MAX_PORT_NUMBER)
		draft_fail(row->draft, row->line, row->error,
			   "no node has this type and number of ports");
	else
		draft_admit(row->draft, node, row->error);
	node->is_described = true;
	if (!row->draft->origin) {
		row->draft->origin = node;
		row->draft->origin_port = MIN(db_value(row, "localportnum"), UINT8_MAX);
	}
}

/*
 * Byte 0 has the base speeds, byte 1 the extended, byte 2 Mellanox's and byte 3 the second
 * extension.
 */
static struct rate_set rate_set_in(struct db_row *row, const char *width_column,
				   const char *speed_column)
{
	static const uint8_t lanes[] = { 1, 4, 8, 12, 2 };
	static const uint8_t speed_bits[SPEED_COUNT] = {
		[SPEED_SDR] = 0, 1, 2, [SPEED_FDR10] = 16, 8, 9, 10, 11, [SPEED_XDR] = 24
	};
	uint64_t widths = db_value(row, width_column), speeds = db_value(row, speed_column);
	struct rate_set set = { 0 };

	for (size_t bit = 0; bit < G_N_ELEMENTS(lanes); bit++)
		set.widths |= (widths >> bit & 1) << lanes[bit];
	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
		set.speeds |= (speeds >> speed_bits[speed] & 1) << speed;
	return set;
}

static void read_port(struct db_row *row)
{
	struct draft_port *draft = db_port(row, "portnum");
	struct rate_set active = rate_set_in(row, "linkwidthactv", "linkspeedactv");
	bool is_external = db_value(row, "portnum");

	if (!draft || (row->notes->has_clones && draft->facts.state))
		return;

	struct port *port = &draft->facts;

	port->state = db_value(row, "portstate");
	port->physical_state = db_value(row, "portphystate");
	port->supported = rate_set_in(row, "linkwidthsup", "linkspeedsup");
	port->enabled = rate_set_in(row, "linkwidthen", "linkspeeden");
	if (is_external && port_is_up(port)) {
		/* The older speed fields stay set on a faster link. */
		port->rate = rate_best_common(active, active);
		port->mtu = mtu_from_code(db_value(row, "nmtu"));
		port->vls = vls_from_code(db_value(row, "opvls"));
	}
	if (is_external && db_node(row, "nodeguid")->facts.type == NODE_SWITCH)
		return;
	port->guid = db_value(row, "portguid");
	port->lid = db_value(row, "lid");
	port->lmc = MIN(db_value(row, "lmc"), 7);
	port->sm_lid = db_value(row, "msmlid");
	port->capabilities = db_value(row, "capmsk");
	port->capabilities2 = db_value(row, "capmsk2");
	port->m_key_lease = db_value(row, "m_keyleaseperiod");
	port->m_key_protection = db_value(row, "mkeyprotbits") & 3;
}

static void read_switch(struct db_row *row)
{
	struct draft_node *node = db_node(row, "nodeguid");

	if (node)
		node->facts.enhanced_port0 = db_value(row, "enp0");
}

static bool is_free(struct draft_node *node, unsigned number)
{
	return number <= node->facts.port_count && !draft_port(node, number)->peer;
}

static void mark_clone(struct draft_node *node, unsigned number)
{
	if (is_free(node, number))
		draft_port(node, number)->leads_to_clone = true;
}

static void read_link(struct db_row *row)
{
	struct draft_node *a = db_node(row, "nodeguid1"), *b = db_node(row, "nodeguid2");
	unsigned a_port = MIN(db_value(row, "portnum1"), UINT_MAX),
		 b_port = MIN(db_value(row, "portnum2"), UINT_MAX);

	if (*row->error)
		return;
	if (row->notes->has_clones && !(is_free(a, a_port) && is_free(b, b_port))) {
		mark_clone(a, a_port);
		mark_clone(b, b_port);
		return;
	}
	draft_link(row->draft, a, a_port, b, b_port, row->line, row->error);
}

static void read_manager(struct db_row *row)
{
	struct draft_port *port = db_port(row, "portnumber");
	struct manager manager = { .reading = READING_OK,
				   .state = db_value(row, "smstate"),
				   .priority = db_value(row, "priority"),
				   .activity = db_value(row, "actcount") };

	if (port && !port->manager)
		port->manager = g_memdup2(&manager, sizeof(manager));
}

static struct counters *counters_in(struct db_row *row)
{
	struct counters *counters = g_new0(struct counters, 1);
	uint64_t value;

	for_each_counter(counter, COUNTER_COUNT) {
		g_autofree char *name = g_ascii_strdown(counter_infos[counter].standard_name, -1);
		bool is_traffic = counter_infos[counter].cause == CAUSE_TRAFFIC;
		const char *suffix = !counter_infos[counter].narrow_bits ? ""
				     : is_traffic			 ? "extended"
									 : "ext";
		bool has_wide = db_number(row, label_printf("%s%s", name, suffix).text, &value);

		if (has_wide)
			counters_add_wide(counters, counter, value);
		if (*suffix && !(has_wide && is_traffic) && db_number(row, name, &value))
			counters_add_narrow(counters, counter, MIN(value, UINT32_MAX));
	}
	counters->reading = counters->known ? READING_OK : READING_NOT_ASKED;
	return counters;
}

static void read_counters(struct db_row *row)
{
	struct draft_port *port = db_port(row, "portnumber");

	if (port && !port->counters)
		port->counters = counters_in(row);
}

static void read_rises(struct db_row *row)
{
	struct draft_port *port = db_port(row, "portnumber");

	row->draft->rise_seconds = MAX(row->draft->pause_seconds, DEFAULT_PAUSE_S);
	if (port && !port->rises)
		port->rises = counters_in(row);
}

static void read_firmware(struct db_row *row)
{
	static const char *const columns[][3] = {
		{ "fwinfo_extended_major", "fwinfo_extended_minor", "fwinfo_extended_subminor" },
		{ "fwinfo_major", "fwinfo_minor",
		  "fwinfo_subminor" }, /* new devices leave these at 0 */
	};
	struct draft_node *node = db_node(row, "nodeguid");
	const char *psid = db_text(row, "fwinfo_psid");

	for (size_t i = 0; node && !node->facts.firmware && i < G_N_ELEMENTS(columns); i++) {
		unsigned major = db_value(row, columns[i][0]);

		if (!major)
			continue;
		node->facts.firmware =
			draft_text(row->draft, label_printf("%u.%u.%u", major,
							    (unsigned)db_value(row, columns[i][1]),
							    (unsigned)db_value(row, columns[i][2]))
						       .text);
		node->facts.psid =
			*psid && strcmp(psid, "N/A") != 0 ? draft_text(row->draft, psid) : NULL;
		row->draft->topics |= 1U << TOPIC_FIRMWARE;
	}
}

#define STRICT(name, columns, read, topics)        \
	{                                          \
		name, columns, read, topics, false \
	}
#define OPTIONAL(name, columns, read)                    \
	{                                                \
		name, "nodeguid " columns, read, 0, true \
	}

const struct db_section db_sections[] = {
	STRICT("NODES", "nodeguid nodedesc nodetype numports", read_node, 0),
	STRICT("RUN_INFO", "", read_run, 0),
	STRICT("PORTS", "nodeguid portnum", read_port, 0),
	STRICT("SWITCHES", "nodeguid", read_switch, 0),
	STRICT("LINKS", "nodeguid1 portnum1 nodeguid2 portnum2", read_link, 0),
	STRICT("SM_INFO", "nodeguid portnumber smstate priority", read_manager,
	       1U << TOPIC_SUBNET_MANAGERS),
	STRICT("PM_INFO", "nodeguid portnumber", read_counters, 1U << TOPIC_COUNTERS),
	STRICT("PM_DELTA", "nodeguid portnumber", read_rises, 0),
	STRICT("NODES_INFO", "nodeguid", read_firmware, 0),
	STRICT("ERRORS_*", "", db_read_event, 0),
	STRICT("WARNINGS_*", "", db_read_event, 0),
	OPTIONAL("CABLE_INFO", "portnum", db_read_cable),
	OPTIONAL("PHY_DB16", "portnum field17", db_read_error_rates),
	OPTIONAL("PORT_HIERARCHY_INFO", "portnum", db_read_hierarchy),
	OPTIONAL("PKEY", "localportnum pkey membership", db_read_pkey),
	OPTIONAL("VPORTS", "portnum vportindex vportguid vportstate", db_read_vport),
	OPTIONAL("AR_INFO", "e", db_read_adaptive_routing),
	OPTIONAL("TEMP_SENSING", "currenttemperature", db_read_chip_temperature),
	OPTIONAL("TEMPERATURE_SENSORS", "sensorindex temperature", db_read_sensor),
	OPTIONAL("SYSTEM_GENERAL_INFORMATION", "serialnumber", db_read_system),
	OPTIONAL("FANS_SPEED", "sensorindex fanspeed", db_read_fan_speed),
	OPTIONAL("FANS_THRESHOLDS", "sensorindex minspeed maxspeed", db_read_fan_limits),
	OPTIONAL("FANS_ALERT", "fansunderlimit fansoverlimit", db_read_fan_alert),
	OPTIONAL("POWER_SUPPLIES", "psuindex ispresent dcstate", db_read_supply),
	{ 0 },
};
