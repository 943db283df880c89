/* Counters as each of a port's two attributes has them: the .pm file, PM_INFO and PM_DELTA. */
#include "ibdiagnet/files.h"

#include "fabric/raw.h"
#include "ibdiagnet/phy.h"
#include "mad/performance.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
	BYTES_PER_WORD = 4,
	LANES = 12,
};

enum pm_source {
	NARROW,
	WIDE,
	UNREAD, /* a vendor's or an optional attribute */
	SOURCE_COUNT
};

static const struct pm_column {
	const char *heading, *key; /* in the db_csv, and in the .pm file */
	enum pm_source source;
	enum counter counter;
} columns[] = {
	{ "LinkDownedCounter", "link_down_counter", NARROW, COUNTER_LINK_DOWNED },
	{ "LinkErrorRecoveryCounter", "link_error_recovery_counter", NARROW,
	  COUNTER_LINK_ERROR_RECOVERY },
	{ "SymbolErrorCounter", "symbol_error_counter", NARROW, COUNTER_SYMBOL_ERRORS },
	{ "PortRcvRemotePhysicalErrors", "port_rcv_remote_physical_errors", NARROW,
	  COUNTER_RCV_REMOTE_PHYSICAL_ERRORS },
	{ "PortRcvErrors", "port_rcv_errors", NARROW, COUNTER_RCV_ERRORS },
	{ "PortXmitDiscards", "port_xmit_discard", NARROW, COUNTER_XMIT_DISCARDS },
	{ "PortRcvSwitchRelayErrors", "port_rcv_switch_relay_errors", NARROW,
	  COUNTER_RCV_SWITCH_RELAY_ERRORS },
	{ "ExcessiveBufferOverrunErrors", "excessive_buffer_errors", NARROW,
	  COUNTER_EXCESSIVE_BUFFER_OVERRUNS },
	{ "LocalLinkIntegrityErrors", "local_link_integrity_errors", NARROW,
	  COUNTER_LOCAL_LINK_INTEGRITY_ERRORS },
	{ "PortRcvConstraintErrors", "port_rcv_constraint_errors", NARROW,
	  COUNTER_RCV_CONSTRAINT_ERRORS },
	{ "PortXmitConstraintErrors", "port_xmit_constraint_errors", NARROW,
	  COUNTER_XMIT_CONSTRAINT_ERRORS },
	{ "VL15Dropped", "vl15_dropped", NARROW, COUNTER_VL15_DROPPED },
	{ "PortXmitData", "port_xmit_data", NARROW, COUNTER_XMIT_BYTES },
	{ "PortRcvData", "port_rcv_data", NARROW, COUNTER_RCV_BYTES },
	{ "PortXmitPkts", "port_xmit_pkts", NARROW, COUNTER_XMIT_PACKETS },
	{ "PortRcvPkts", "port_rcv_pkts", NARROW, COUNTER_RCV_PACKETS },
	{ "PortXmitWait", "port_xmit_wait", NARROW, COUNTER_XMIT_WAIT },
	{ "PortXmitDataExtended", "port_xmit_data_extended", WIDE, COUNTER_XMIT_BYTES },
	{ "PortRcvDataExtended", "port_rcv_data_extended", WIDE, COUNTER_RCV_BYTES },
	{ "PortXmitPktsExtended", "port_xmit_pkts_extended", WIDE, COUNTER_XMIT_PACKETS },
	{ "PortRcvPktsExtended", "port_rcv_pkts_extended", WIDE, COUNTER_RCV_PACKETS },
	{ "PortUniCastXmitPkts", "port_unicast_xmit_pkts", WIDE, COUNTER_UNICAST_XMIT_PACKETS },
	{ "PortUniCastRcvPkts", "port_unicast_rcv_pkts", WIDE, COUNTER_UNICAST_RCV_PACKETS },
	{ "PortMultiCastXmitPkts", "port_multicast_xmit_pkts", WIDE,
	  COUNTER_MULTICAST_XMIT_PACKETS },
	{ "PortMultiCastRcvPkts", "port_multicast_rcv_pkts", WIDE, COUNTER_MULTICAST_RCV_PACKETS },
	{ "SymbolErrorCounterExt", "symbol_error_counter_extended", WIDE, COUNTER_SYMBOL_ERRORS },
	{ "LinkErrorRecoveryCounterExt", "link_error_recovery_counter_extended", WIDE,
	  COUNTER_LINK_ERROR_RECOVERY },
	{ "LinkDownedCounterExt", "link_downed_counter_extended", WIDE, COUNTER_LINK_DOWNED },
	{ "PortRcvErrorsExt", "port_rcv_errors_extended", WIDE, COUNTER_RCV_ERRORS },
	{ "PortRcvRemotePhysicalErrorsExt", "port_rcv_remote_physical_errors_extended", WIDE,
	  COUNTER_RCV_REMOTE_PHYSICAL_ERRORS },
	{ "PortRcvSwitchRelayErrorsExt", "port_rcv_switch_relay_errors_extended", WIDE,
	  COUNTER_RCV_SWITCH_RELAY_ERRORS },
	{ "PortXmitDiscardsExt", "port_xmit_discards_extended", WIDE, COUNTER_XMIT_DISCARDS },
	{ "PortXmitConstraintErrorsExt", "port_xmit_constraint_errors_extended", WIDE,
	  COUNTER_XMIT_CONSTRAINT_ERRORS },
	{ "PortRcvConstraintErrorsExt", "port_rcv_constraint_errors_extended", WIDE,
	  COUNTER_RCV_CONSTRAINT_ERRORS },
	{ "LocalLinkIntegrityErrorsExt", "local_link_integrity_errors_extended", WIDE,
	  COUNTER_LOCAL_LINK_INTEGRITY_ERRORS },
	{ "ExcessiveBufferOverrunErrorsExt", "excessive_buffer_overrun_errors_extended", WIDE,
	  COUNTER_EXCESSIVE_BUFFER_OVERRUNS },
	{ "VL15DroppedExt", "vl15_dropped_extended", WIDE, COUNTER_VL15_DROPPED },
	{ "PortXmitWaitExt", "port_xmit_wait_extended", WIDE, COUNTER_XMIT_WAIT },
	{ "QP1DroppedExt", "qp1_dropped_extended", WIDE, COUNTER_QP1_DROPPED },
	{ "retransmission_per_sec", "retransmission_per_sec", UNREAD, 0 },
	{ " max_retransmission_rate", "max_retransmission_rate", UNREAD, 0 },
	{ "PortLocalPhysicalErrors", "port_local_physical_errors", UNREAD, 0 },
	{ "PortMalformedPacketErrors", "port_malformed_packet_errors", UNREAD, 0 },
	{ "PortBufferOverrunErrors", "port_buffer_overrun_errors", UNREAD, 0 },
	{ "PortDLIDMappingErrors", "port_dlid_mapping_errors", UNREAD, 0 },
	{ "PortVLMappingErrors", "port_vl_mapping_errors", UNREAD, 0 },
	{ "PortLoopingErrors", "port_looping_errors", UNREAD, 0 },
	{ "PortInactiveDiscards", "port_inactive_discards", UNREAD, 0 },
	{ "PortNeighborMTUDiscards", "port_neighbor_mtu_discards", UNREAD, 0 },
	{ "PortSwLifetimeLimitDiscards", "port_sw_lifetime_limit_discards", UNREAD, 0 },
	{ "PortSwHOQLifetimeLimitDiscards", "port_sw_hoq_lifetime_limit_discards", UNREAD, 0 },
};

/* For --extended_speeds. The headings follow perfquery's. */
static const struct extended_column {
	const char *heading, *key, *value;
} extended_columns[] = {
	{ "SyncHeaderErrorCounter", "sync_header_error_counter", "sync_header_errors" },
	{ "UnknownBlockCounter", "unknown_block_counter", "unknown_blocks" },
	{ "PortFECCorrectableBlockCounter", "port_fec_correctable_block_counter",
	  "fec_corrected_blocks" },
	{ "PortFECUncorrectableBlockCounter", "port_fec_uncorrectable_block_counter",
	  "fec_uncorrectable_blocks" },
	{ "PortFECCorrectedSymbolCounter", "port_fec_corrected_symbol_counter",
	  "fec_corrected_symbols" },
};

/* For --pm_per_lane. ibdiagnet counts lanes from 0, and the values from 1. */
static const struct extended_column lane_columns[] = {
	{ "ErrorDetectionCounter", "error_detection_counter", "detected_errors" },
	{ "FECCorrectableBlockCounter", "fec_correctable_block_counter", "fec_corrected_blocks" },
	{ "FECUncorrectableBlockCounter", "fec_uncorrectable_block_counter",
	  "fec_uncorrectable_blocks" },
	{ "FECCorrectedSymbolCounter", "fec_corrected_symbol_counter", "fec_corrected_symbols" },
};

static size_t extended_count(const struct dump *dump)
{
	if (dump->extended_speeds == EXTENDED_FOR_NONE)
		return 0;
	return G_N_ELEMENTS(extended_columns) +
	       (dump->per_lane ? LANES * G_N_ELEMENTS(lane_columns) : 0);
}

struct extended_names {
	struct label heading, key, value;
};

/* The ports' columns come first, and then each of the lanes' for every lane. */
static struct extended_names extended_names(size_t index)
{
	if (index < G_N_ELEMENTS(extended_columns))
		return (struct extended_names){ label_printf("%s", extended_columns[index].heading),
						label_printf("%s", extended_columns[index].key),
						label_printf("%s", extended_columns[index].value) };
	index -= G_N_ELEMENTS(extended_columns);

	const struct extended_column *column = &lane_columns[index / LANES];
	size_t lane = index % LANES;

	return (struct extended_names){ label_printf("%sLane[%zu]", column->heading, lane),
					label_printf("%s_lane%zu", column->key, lane),
					label_printf("%s_lane%zu", column->value, lane + 1) };
}

/* NaN if it was not read, or not asked for. */
static double extended_value(const struct dump *dump, uint32_t port, size_t column)
{
	if (dump->extended_speeds == EXTENDED_FOR_SWITCHES &&
	    node_of(dump->fabric, port)->type != NODE_SWITCH)
		return NAN;
	return dump_number(dump, port, extended_names(column).value.text);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_each_column(column)                                                                    \
	for (const struct pm_column *column = columns; (column) < columns + G_N_ELEMENTS(columns); \
	     (column)++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct sample {
	struct counters from[SOURCE_COUNT];
};

static struct sample sample_of(const struct fabric *fabric, uint32_t port)
{
	uint8_t *claims = fabric_raw(fabric, end_port_of(fabric, port), RAW_COUNTER_SUPPORT, 0);
	uint8_t *narrow = fabric_raw(fabric, port, RAW_NARROW_COUNTERS, 0);
	uint8_t *wide = fabric_raw(fabric, port, RAW_WIDE_COUNTERS, 0);
	struct counter_support support =
		claims ? decode_counter_support(claims) : basic_counter_support;
	struct sample sample = { 0 };

	if (narrow)
		decode_narrow_counters(narrow, support.narrow, &sample.from[NARROW]);
	if (wide)
		decode_wide_counters(wide, support.wide, &sample.from[WIDE]);
	return sample;
}

/* In the device's own unit. Returns false if it was not read. */
static bool value_in(const struct sample *sample, const struct pm_column *column, uint64_t *value)
{
	const struct counters *counters = &sample->from[column->source];

	*value = counters->value[column->counter];
	if (column->counter == COUNTER_XMIT_BYTES || column->counter == COUNTER_RCV_BYTES)
		*value /= BYTES_PER_WORD;
	return counter_is_known(counters, column->counter);
}

static void write_block(FILE *out, const struct dump *dump, uint32_t port)
{
	const struct fabric *fabric = dump->fabric;
	struct sample sample = sample_of(fabric, port);
	uint64_t value;

	dump_write_heading(out, "Port=%u Lid=0x%04x GUID=%s Device=%u Port Name=%s",
			   port_at(fabric, port)->number, lid_of(fabric, port),
			   guid_label(port_guid_of(fabric, port)).text,
			   node_of(fabric, port)->device_id, dump_port_name(dump, port).text);
	for_each_column(column)
	{
		if (value_in(&sample, column, &value))
			fprintf(out, "%s=0x%0*" PRIx64 "\n", column->key,
				column->source == WIDE ? 16 : 8, value);
		else
			fprintf(out, "%s=NA\n", column->key);
	}
	for (size_t i = 0; i < extended_count(dump); i++) {
		double count = extended_value(dump, port, i);

		fprintf(out, "%s=%s\n", extended_names(i).key.text,
			isnan(count) ? "NA" : label_printf("0x%08" PRIx64, (uint64_t)count).text);
	}
	fputc('\n', out);
}

void write_pm_file(FILE *out, const struct dump *dump)
{
	dump_write_head(out, dump, true);
	for_each_port(dump->fabric, port)
		if (counters_of(dump->fabric, port)->reading == READING_OK)
			write_block(out, dump, port);
	dump_write_foot(out, dump);
}

/* The counts, or with an earlier snapshot what they gained. */
static void write_row(FILE *out, const struct dump *dump, const struct fabric *earlier,
		      uint32_t port)
{
	const struct fabric *fabric = dump->fabric;
	struct sample now = sample_of(fabric, port);
	struct sample before = earlier ? sample_of(earlier, port) : (struct sample){ 0 };

	dump_write_port_key(out, fabric, port);
	for_each_column(column)
	{
		uint64_t value, start = 0;

		if (!value_in(&now, column, &value) ||
		    (earlier && !value_in(&before, column, &start)))
			fputs(!strcmp(column->key, "retransmission_per_sec") ? ",0xfffffffffffffffe"
									     : ",-1",
			      out);
		else if (value < start)
			fputs(",ERR", out);
		else
			fprintf(out, ",%" PRIu64, value - start);
	}
	/* These are read once, so their rise is not known. */
	for (size_t i = 0; i < extended_count(dump); i++) {
		double count = extended_value(dump, port, i);

		fprintf(out, ",%.0f", earlier || isnan(count) ? -1 : count);
	}
	fputc('\n', out);
}

static unsigned write_section(FILE *out, const struct dump *dump, const struct trend *trend)
{
	const struct fabric *fabric = dump->fabric;
	unsigned rows = 0;

	fputs("NodeGUID,PortGUID,PortNumber", out);
	for_each_column(column) fprintf(out, ",%s", column->heading);
	for (size_t i = 0; i < extended_count(dump); i++)
		fprintf(out, ",%s", extended_names(i).heading.text);
	fputc('\n', out);
	for_each_port(fabric, port) {
		if (counters_of(fabric, port)->reading != READING_OK ||
		    (trend && !(trend_rise(trend, port)->seconds > 0)))
			continue;
		write_row(out, dump, trend ? trend_baseline(trend) : NULL, port);
		rows++;
	}
	return rows;
}

unsigned write_pm_info_section(FILE *out, const struct dump *dump)
{
	return write_section(out, dump, NULL);
}

unsigned write_pm_delta_section(FILE *out, const struct dump *dump)
{
	return write_section(out, dump, dump->trend);
}
