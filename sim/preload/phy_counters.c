/* The layouts are those of rdma-core, libibmad/fields.c. */
#include "phy_counters.h"

#include <math.h>
#include <string.h>

#include "phy.h"

enum {
	PORT_SELECT = 1,
	DETAILS_SELECT = 2,
	FIRST_DETAIL = 4,
	SPEEDS_SELECT = 8,
	SPEEDS_COUNTS = 16,
	ALL_PORTS = 0xff,
	TICK = 7
};

/* In the order of ibvet_sim/phy.py. */
enum {
	SYNC_HEADER_ERRORS,
	UNKNOWN_BLOCKS,
	DETECTED_ERRORS,
	CORRECTED_BLOCKS,
	UNCORRECTABLE_BLOCKS,
	CORRECTED_SYMBOLS,
	RCV_DETAILS,
	XMIT_DETAILS = RCV_DETAILS + 6
};

/* A block that RS(544,514) cannot correct has at least this many bad symbols. */
#define ERRORS_IN_A_LOST_BLOCK 16

/* PortSamplesControl's OptionMask, as ibdiagnet 2.10 read it from real NDR devices. */
#define OPTIONS_OF_SWITCH 0x01800000008cf7fcULL
#define OPTIONS_OF_ADAPTER 0x01a6000010cc33c0ULL

/* What error correction has counted of the port's bit errors. */
static double from_bit_errors(const struct port *port, int counter, double age)
{
	struct bit_errors errors = phy_bit_errors(port, age);

	if (phy_fec(port) == FEC_NONE)
		return counter == DETECTED_ERRORS ? errors.count[EFFECTIVE] : 0;
	if (counter == UNCORRECTABLE_BLOCKS)
		return ceil(floor(errors.count[EFFECTIVE]) / ERRORS_IN_A_LOST_BLOCK);
	return counter == CORRECTED_BLOCKS || counter == CORRECTED_SYMBOLS ? errors.count[RAW] : 0;
}

static double count_of(const struct port *port, int counter, double age)
{
	return drift_at(&phy_of(port)->counters[counter], age) +
	       from_bit_errors(port, counter, age);
}

static void clear(struct port *port, int counter, double age)
{
	double count = count_of(port, counter, age);

	if (count != 0)
		phy_to_change(port)->counters[counter].base -= count;
}

/* Lanes share a count evenly, unless one of them is bad. */
static void put_lanes(uint8_t *data, int size, const struct port *port, double count)
{
	int bad_lane = phy_of(port)->bad_lane;

	if (bad_lane)
		put_count(data + (size_t)size * (bad_lane - 1), size, count);
	for (int lane = 0; !bad_lane && lane < port->lanes; lane++, data += size)
		put_count(data, size, floor((count + port->lanes - 1 - lane) / port->lanes));
}

static void fill_extended_speeds(uint8_t *data, const struct port *port, double age)
{
	enum fec fec = phy_fec(port);

	memset(data + SPEEDS_COUNTS, 0, MAD_SIZE - MAD_DATA - SPEEDS_COUNTS);
	put_count(data + 16, 2, count_of(port, SYNC_HEADER_ERRORS, age));
	put_count(data + 18, 2, count_of(port, UNKNOWN_BLOCKS, age));
	if (chip_of(port)->fec_layout == LAYOUT_RS && (fec == FEC_RS || fec == FEC_RS544)) {
		put_lanes(data + 44, 4, port, count_of(port, CORRECTED_SYMBOLS, age));
		put_count(data + 140, 4, count_of(port, CORRECTED_BLOCKS, age));
		put_count(data + 144, 4, count_of(port, UNCORRECTABLE_BLOCKS, age));
		put_count(data + 148, 4, count_of(port, CORRECTED_SYMBOLS, age));
	} else {
		put_lanes(data + 20, 2, port, count_of(port, DETECTED_ERRORS, age));
		put_lanes(data + 44, 4, port, count_of(port, CORRECTED_BLOCKS, age));
		put_lanes(data + 92, 4, port, count_of(port, UNCORRECTABLE_BLOCKS, age));
	}
}

/* A Set that selects any of these counters clears them all. */
static void answer_extended_speeds(uint8_t *data, struct port *port, bool is_set)
{
	shared_lock();
	double age = fabric_age();

	for (int i = 0; is_set && get_be(data + SPEEDS_SELECT, 8) && i < RCV_DETAILS; i++)
		clear(port, i, age);
	fill_extended_speeds(data, port, age);
	shared_unlock();
}

static void add_details(const struct packet *request, uint8_t *data, struct port *port)
{
	bool is_rcv = attribute_of(request) == PERF_RCV_ERROR_DETAILS;
	int first = is_rcv ? RCV_DETAILS : XMIT_DETAILS, end = is_rcv ? XMIT_DETAILS : PHY_COUNTERS;
	uint64_t select = get_be(request->mad + MAD_DATA + DETAILS_SELECT, 2);

	if (!port->phy)
		return;
	shared_lock();
	double age = fabric_age();

	data += FIRST_DETAIL;
	for (int i = first; i < end; i++, data += 2) {
		if (method_of(request) == METHOD_SET && select >> (i - first) & 1)
			clear(port, i, age);
		put_count(data, 2, (double)get_be(data, 2) + count_of(port, i, age));
	}
	shared_unlock();
}

static void fill_samples_control(uint8_t *data, const struct port *target)
{
	memset(data + 2, 0, MAD_SIZE - MAD_DATA - 2);
	data[2] = TICK;
	if (chip_of(target)->fec_layout != LAYOUT_NONE)
		put_be(data + 12, 8, target->on_switch ? OPTIONS_OF_SWITCH : OPTIONS_OF_ADAPTER);
}

void phy_counters_answer(const struct packet *request, struct packet *reply, struct port *target)
{
	uint8_t *data = reply->mad + MAD_DATA;
	enum fec_layout layout = chip_of(target)->fec_layout;
	int selected = request->mad[MAD_DATA + PORT_SELECT];
	struct port *port = sibling(target, selected);

	switch (attribute_of(request)) {
	case PERF_CLASS_PORT_INFO:
		if (layout == LAYOUT_RS)
			data[2] |= 0x40; /* CapabilityMask bit 14: IsRSFECCountersSupported */
		break;
	case PERF_SAMPLES_CONTROL:
		if (method_of(request) != METHOD_GET)
			break;
		fill_samples_control(data, target);
		set_status(reply, selected <= target->last_number ? 0 : STATUS_BAD_VALUE);
		break;
	case PERF_RCV_ERROR_DETAILS:
	case PERF_XMIT_DISCARD_DETAILS:
		if (layout == LAYOUT_NONE)
			set_status(reply, STATUS_UNSUPPORTED_ATTRIBUTE);
		for (int number = 1; layout != LAYOUT_NONE && number <= target->last_number;
		     number++)
			if (number == selected || selected == ALL_PORTS)
				add_details(request, data, sibling(target, number));
		break;
	case PERF_EXTENDED_SPEEDS:
		if (layout == LAYOUT_NONE)
			break;
		set_status(reply, port ? 0 : STATUS_BAD_VALUE);
		if (port)
			answer_extended_speeds(data, port, method_of(request) == METHOD_SET);
		break;
	default:
		break;
	}
}
