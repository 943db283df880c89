/*
 * Temperatures, fans and power supplies in ibdiagnet2.db_csv. Only TEMP_SENSING has been seen in a
 * real file. The other sections' columns are those of NVIDIA's manual and of public parsers.
 */
#include "import/db_csv.h"

#include <math.h>

enum {
	MOST_SLOTS = 16,
	MOST_SENSORS = 64, /* the modules come after these */
	LEAST_LIMIT_C = 40,
	MOST_CELSIUS = 200,
};

struct fan {
	unsigned rpm, min_rpm, max_rpm;
};

/* In each mask, bit N stands for fan or supply N. */
struct chassis {
	struct fan fans[MOST_SLOTS];
	uint16_t fan_slots, too_slow, too_fast;
	bool has_alarms;
	uint16_t supply_slots, supplies, delivering, dead, with_good_fan, with_bad_fan;
};

static double celsius_in(const struct db_row *row, const char *column, double least)
{
	double celsius = quantity_in(db_text(row, column), "");

	return celsius >= least && celsius <= MOST_CELSIUS ? celsius : NAN;
}

void db_read_chip_temperature(struct db_row *row)
{
	place_set_real(db_place(row, NULL), "chip_temperature_c",
		       celsius_in(row, "currenttemperature", 1));
}

/* Sensor 0 is the chip's own. */
void db_read_sensor(struct db_row *row)
{
	uint64_t index = db_value(row, "sensorindex");
	struct draft_place place = db_place(row, NULL);
	double now = celsius_in(row, "temperature", 1);
	struct label name = index ? label_printf("sensor%u", (unsigned)index)
				  : label_printf("chip_temperature");

	if (index >= MOST_SENSORS || isnan(now))
		return;
	if (index)
		place_set_text(place, label_printf("%s_name", name.text).text,
			       db_text(row, "sensorname"));
	place_set_real(place, label_printf("%s_c", name.text).text, now);
	place_set_real(place, label_printf("%s_max_c", name.text).text,
		       celsius_in(row, "highthreshold", LEAST_LIMIT_C));
}

void db_read_system(struct db_row *row)
{
	struct draft_place place = db_place(row, NULL);

	place_set_text(place, "chassis_serial", db_text(row, "serialnumber"));
	place_set_text(place, "chassis_part", db_text(row, "partnumber"));
	place_set_text(place, "chassis_revision", db_text(row, "revision"));
	place_set_text(place, "chassis_product", db_text(row, "productname"));
}

/* NULL after an error, and for a slot that no switch has. */
static struct chassis *chassis_for(struct db_row *row, uint64_t slot)
{
	struct draft_node *node = db_place(row, NULL).node;

	if (!node || slot >= MOST_SLOTS)
		return NULL;
	if (!g_hash_table_contains(row->notes->chassis, node))
		g_hash_table_insert(row->notes->chassis, node, g_new0(struct chassis, 1));
	return g_hash_table_lookup(row->notes->chassis, node);
}

void db_read_fan_speed(struct db_row *row)
{
	uint64_t slot = db_value(row, "sensorindex"), rpm;
	struct chassis *chassis = db_number(row, "fanspeed", &rpm) ? chassis_for(row, slot) : NULL;

	if (!chassis)
		return;
	chassis->fan_slots |= 1U << slot;
	chassis->fans[slot].rpm = MIN(rpm, UINT16_MAX);
}

void db_read_fan_limits(struct db_row *row)
{
	uint64_t slot = db_value(row, "sensorindex");
	uint64_t min = db_value(row, "minspeed"), max = db_value(row, "maxspeed");
	struct chassis *chassis = chassis_for(row, slot);

	if (!chassis || min >= max || max > UINT16_MAX)
		return;
	chassis->fans[slot].min_rpm = min;
	chassis->fans[slot].max_rpm = max;
}

void db_read_fan_alert(struct db_row *row)
{
	uint64_t under = db_value(row, "fansunderlimit"), over = db_value(row, "fansoverlimit");
	struct chassis *chassis = chassis_for(row, 0);

	if (!chassis)
		return;
	chassis->too_slow = under;
	chassis->too_fast = over;
	chassis->has_alarms = true;
}

static bool says(const struct db_row *row, const char *column, const char *word)
{
	return !g_ascii_strcasecmp(db_text(row, column), word);
}

static bool is_bad(const struct db_row *row, const char *column)
{
	return is_given(db_text(row, column)) && !says(row, column, "OK");
}

void db_read_supply(struct db_row *row)
{
	uint64_t slot = db_value(row, "psuindex");
	struct chassis *chassis = chassis_for(row, slot);

	if (!chassis)
		return;
	chassis->supply_slots |= 1U << slot;
	if (!says(row, "ispresent", "Yes"))
		return;
	chassis->supplies |= 1U << slot;
	chassis->delivering |= says(row, "dcstate", "OK") << slot;
	chassis->dead |= is_bad(row, "dcstate") << slot;
	chassis->with_good_fan |= says(row, "fanstate", "OK") << slot;
	chassis->with_bad_fan |= is_bad(row, "fanstate") << slot;
	place_set_text(db_place(row, NULL), label_printf("psu%u_serial", (unsigned)slot).text,
		       db_text(row, "serialnumber"));
}

/* As in a live scan, a fan's speed says which it is, and the switch's alarm only has to agree. */
static const char *fan_state(const struct chassis *chassis, unsigned slot)
{
	const struct fan *fan = &chassis->fans[slot];

	if (!fan->rpm)
		return chassis->too_slow >> slot & 1 ? "stopped" : "empty";
	if (fan->rpm < fan->min_rpm && (chassis->too_slow || !chassis->has_alarms))
		return "slow";
	if (fan->max_rpm && fan->rpm > fan->max_rpm && (chassis->too_fast || !chassis->has_alarms))
		return "fast";
	return "ok";
}

static void set_fans(struct draft_place place, const struct chassis *chassis)
{
	unsigned fitted = chassis->too_slow & chassis->fan_slots;
	bool explains_alarm = false;

	for (unsigned slot = 0; slot < MOST_SLOTS; slot++)
		fitted |= (chassis->fans[slot].rpm > 0) << slot;
	/* A managed switch's firmware may know nothing of its fans, and gives zeros for all. */
	if (!fitted)
		return;
	for (unsigned slot = 0; slot < MOST_SLOTS; slot++) {
		const char *state = fan_state(chassis, slot);

		if (!(chassis->fan_slots >> slot & 1))
			continue;
		place_set_real(place, label_printf("fan%u_rpm", slot).text,
			       chassis->fans[slot].rpm);
		place_set_text(place, label_printf("fan%u_state", slot).text, state);
		explains_alarm |= fitted >> slot & 1 && !g_str_equal(state, "ok");
	}
	if ((chassis->too_slow | chassis->too_fast) & fitted && !explains_alarm)
		place_set_integer(place, "fan_alarm", 1);
	place_set_integer(place, "fans_fitted", fitted);
}

static const char *supply_state(const struct chassis *chassis, unsigned slot)
{
	if (!(chassis->supplies >> slot & 1))
		return "empty";
	if (chassis->dead >> slot & 1)
		return "no_output";
	return chassis->with_bad_fan >> slot & 1 && chassis->with_good_fan ? "fan_failed" : "ok";
}

/* The switch has answered, so something powers it. If no row says so, the rows are not trusted. */
static void set_supplies(struct draft_place place, const struct chassis *chassis)
{
	if (!chassis->delivering)
		return;
	for (unsigned slot = 0; slot < MOST_SLOTS; slot++)
		if (chassis->supply_slots >> slot & 1)
			place_set_text(place, label_printf("psu%u_state", slot).text,
				       supply_state(chassis, slot));
	place_set_integer(place, "psus_fitted", chassis->supplies);
}

void db_end_chassis(struct draft *draft, struct db_notes *notes)
{
	for (guint i = 0; i < draft->nodes->len; i++) {
		struct draft_place place = { draft, draft->nodes->pdata[i], 0 };
		const struct chassis *chassis = g_hash_table_lookup(notes->chassis, place.node);

		if (!chassis)
			continue;
		set_fans(place, chassis);
		set_supplies(place, chassis);
	}
}
