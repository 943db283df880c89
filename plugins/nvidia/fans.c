/*
 * A switch's fans, one register after another. The layouts are those of mstflint's
 * register_access_table.adb. A "fan" is a tachometer, of which a module may have two.
 */
#include "bytes.h"
#include "devices.h"

enum {
	MFCR = 0x9001,
	MFSM = 0x9003,
	MFSL = 0x9004,
	FORE = 0x9007,
	MFNR = 0x903b,
	LAST_FAN = 15,
};

/* It travels in the queries' tag. In each mask, bit N stands for fan N, from 1. */
union fan_reading {
	struct {
		uint16_t slots, too_slow, too_fast;
		uint8_t fan; /* that is being read */
		bool has_alarms; /* the two masks were read */
	};
	uint64_t tag;
};

static ibvet_reply_function on_fan;

static double number(struct ibvet_scan *scan, uint32_t port, unsigned fan, const char *what)
{
	return scan->api->get_number(scan, port, numbered("fan", fan, what).text);
}

static bool has_serial(struct ibvet_scan *scan, uint32_t port, unsigned fan)
{
	return scan->api->get_text(scan, port, numbered("fan", fan, "serial").text);
}

/* A slot that stands still is empty, unless it has a serial number or only its alarm can tell. */
static bool is_fitted(struct ibvet_scan *scan, uint32_t port, union fan_reading reading,
		      unsigned fan)
{
	if (number(scan, port, fan, "rpm") > 0 || has_serial(scan, port, fan))
		return true;
	for (unsigned other = 1; other <= LAST_FAN; other++)
		if (has_serial(scan, port, other))
			return false;
	return reading.too_slow >> fan & 1;
}

/* The fan's own speed says which it is. The switch's alarm only has to agree that there is one. */
static const char *state_of(struct ibvet_scan *scan, uint32_t port, union fan_reading reading,
			    unsigned fan)
{
	double rpm = number(scan, port, fan, "rpm");

	if (rpm == 0)
		return "stopped";
	if (rpm < number(scan, port, fan, "min_rpm") && (reading.too_slow || !reading.has_alarms))
		return "slow";
	if (rpm > number(scan, port, fan, "max_rpm") && (reading.too_fast || !reading.has_alarms))
		return "fast";
	return "ok";
}

/* A managed switch's firmware may know nothing of its fans, and gives zeros for all. */
static bool knows_its_fans(struct ibvet_scan *scan, uint32_t port, union fan_reading reading)
{
	for (unsigned fan = 1; fan <= LAST_FAN; fan++)
		if (number(scan, port, fan, "rpm") > 0 ||
		    (reading.too_slow & reading.slots) >> fan & 1)
			return true;
	return false;
}

static void conclude(struct ibvet_scan *scan, uint32_t port, union fan_reading reading)
{
	unsigned fitted = 0;
	bool explains_alarm = false;

	if (!knows_its_fans(scan, port, reading))
		return;
	for (unsigned fan = 1; fan <= LAST_FAN; fan++) {
		if (!(reading.slots >> fan & 1))
			continue;
		fitted |= is_fitted(scan, port, reading, fan) << fan;

		const char *state =
			fitted >> fan & 1 ? state_of(scan, port, reading, fan) : "empty";

		set_string(scan, port, numbered("fan", fan, "state").text, state);
		explains_alarm |= fitted >> fan & 1 && strcmp(state, "ok") != 0;
	}
	/* An empty slot may raise its alarm for good. */
	if ((reading.too_slow | reading.too_fast) & fitted && !explains_alarm)
		scan->api->set_integer(scan, port, "fan_alarm", 1);
	scan->api->set_integer(scan, port, "fans_fitted", fitted);
}

static void ask_next_fan(struct ibvet_scan *scan, uint32_t port, union fan_reading reading)
{
	do
		reading.fan++;
	while (reading.fan <= LAST_FAN && !(reading.slots >> reading.fan & 1));
	if (reading.fan > LAST_FAN)
		conclude(scan, port, reading);
	else
		ask_chassis_register(scan, port, MFSM, reading.fan << 24, on_fan, reading.tag);
}

/* mfsm_ext, mfsl_ext and mfnr_ext */
static void decode_fan(struct ibvet_scan *scan, const struct ibvet_query *query, unsigned fan,
		       const uint8_t *reg)
{
	const struct ibvet_api *api = scan->api;
	uint32_t port = query->port;

	if (query->modifier == MFSM) {
		api->set_real(scan, port, numbered("fan", fan, "rpm").text, be16_at(reg, 0x6));
	} else if (query->modifier == MFNR) {
		set_ascii(scan, port, numbered("fan", fan, "serial").text, reg + 0x4, 24);
		set_ascii(scan, port, numbered("fan", fan, "part").text, reg + 0x1c, 20);
	} else if (be16_at(reg, 0x6) < be16_at(reg, 0xa)) {
		api->set_integer(scan, port, numbered("fan", fan, "min_rpm").text,
				 be16_at(reg, 0x6));
		api->set_integer(scan, port, numbered("fan", fan, "max_rpm").text,
				 be16_at(reg, 0xa));
	}
}

/* A switch may lack a fan's limits and serial number, but not its speed. */
static void on_fan(struct ibvet_scan *scan, const struct ibvet_query *query,
		   enum ibvet_outcome outcome, const uint8_t *mad)
{
	union fan_reading reading = { .tag = query->tag };

	if (outcome == IBVET_UNANSWERED || (!mad && query->modifier == MFSM))
		return;
	if (mad)
		decode_fan(scan, query, reading.fan, chassis_register(mad));
	if (query->modifier == MFSM)
		ask_chassis_register(scan, query->port, MFSL, reading.fan << 24, on_fan,
				     reading.tag);
	else if (query->modifier == MFSL)
		ask_chassis_register(scan, query->port, MFNR, reading.fan, on_fan, reading.tag);
	else
		ask_next_fan(scan, query->port, reading);
}

/* fore_ext */
static void on_alarms(struct ibvet_scan *scan, const struct ibvet_query *query,
		      enum ibvet_outcome outcome, const uint8_t *mad)
{
	union fan_reading reading = { .tag = query->tag };

	if (mad) {
		reading.too_slow = be16_at(chassis_register(mad), 0x0);
		reading.too_fast = be16_at(chassis_register(mad), 0x4);
		reading.has_alarms = true;
	}
	if (outcome != IBVET_UNANSWERED)
		ask_next_fan(scan, query->port, reading);
}

/* mfcr_ext. That bit N is tachometer N is how ibswinfo reads it on real switches. */
static void on_slots(struct ibvet_scan *scan, const struct ibvet_query *query,
		     enum ibvet_outcome outcome, const uint8_t *mad)
{
	union fan_reading reading = { .slots = mad ? be16_at(chassis_register(mad), 0x4) : 0 };

	if (reading.slots)
		ask_chassis_register(scan, query->port, FORE, 0, on_alarms, reading.tag);
}

void ask_fans(struct ibvet_scan *scan, uint32_t port)
{
	ask_chassis_register(scan, port, MFCR, 0, on_slots, 0);
}
