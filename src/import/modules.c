/* A module's fields, which ibdiagnet names alike in CABLE_INFO and in ibdiagnet2.cables. */
#include "import/db_csv.h"

#include <math.h>
#include <string.h>

enum {
	MOST_LANES = 8,
	MOST_DBM = 40,
};

#define DARK_MW 0.001

struct module {
	struct draft_place place;
	module_field *get;
	const void *fields;
};

static const char *field(const struct module *module, const char *name)
{
	return db_unguarded(module->get(module->fields, name));
}

static const char *either(const struct module *module, const char *name, const char *other)
{
	return field(module, *field(module, name) ? name : other);
}

static void add_text(const struct module *module, const char *name, const char *text)
{
	g_autofree char *bare = g_strstrip(g_strdup(text));

	place_set_text(module->place, name, bare);
}

/* ibdiagnet prints the device's 16 bits of whole dBm without their sign. 0 stands for no figure. */
static double from_whole_dbm(double dbm)
{
	if (dbm > INT16_MAX)
		dbm -= UINT16_MAX + 1;
	return dbm != 0 && fabs(dbm) <= MOST_DBM ? pow(10, dbm / 10) : NAN;
}

/* Takes "1.585 mW", "2.000 dBm" or both. NaN for a lane that is dark or not measured. */
static double milliwatts_in(const char *text)
{
	const char *comma = strchr(text, ',');
	double milliwatts =
		comma ? from_whole_dbm(quantity_in(comma + 1, "dBm"))
		      : fmax(quantity_in(text, "mW"), pow(10, quantity_in(text, "dBm") / 10));

	return milliwatts > DARK_MW ? milliwatts : NAN;
}

static void add_limit(const struct module *module, const char *direction, const char *side,
		      const char *bound)
{
	const char *text = field(module, label_printf("%spower%sthresh", direction, side).text);

	place_set_real(module->place, label_printf("%s_power_%s_mw", direction, bound).text,
		       fmax(milliwatts_in(text), from_whole_dbm(quantity_in(text, ""))));
}

/* With more lanes than the link has, nothing says which of them are the link's. */
static void add_light(const struct module *module, const char *direction, unsigned link_lanes)
{
	double lanes[MOST_LANES];

	for (unsigned lane = 0; lane < MOST_LANES; lane++) {
		lanes[lane] = milliwatts_in(
			field(module, label_printf("%s%upower", direction, lane + 1).text));
		if (lane >= link_lanes && !isnan(lanes[lane]))
			return;
	}
	for (unsigned lane = 0; lane < MOST_LANES; lane++)
		place_set_real(module->place,
			       label_printf("%s_power_mw_lane%u", direction, lane + 1).text,
			       lanes[lane]);
	add_limit(module, direction, "low", "min");
	add_limit(module, direction, "high", "max");
}

/* ibdiagnet gives each port of a twin module the light of the module's first lanes. */
static bool has_lanes_of_another_port(const struct module *module, unsigned lanes)
{
	return module->place.node->facts.type == NODE_SWITCH &&
	       strstr(either(module, "identifierstr", "identifier"), "OSFP") &&
	       (module->place.number - 1) * lanes % MOST_LANES;
}

/* A module that has no thermometer gives 0. */
static void add_temperature(const struct module *module)
{
	double now = quantity_in(field(module, "temperature"), "C");
	double limit = quantity_in(field(module, "alarmtemperaturehighthresh"), "C");

	if (now == 0 || isnan(now))
		return;
	place_set_real(module->place, "module_temperature_c", now);
	if (limit > 0)
		place_set_real(module->place, "module_temperature_max_c", limit);
}

void place_set_module(struct draft_place place, module_field *get, const void *fields)
{
	const struct module module = { place, get, fields };

	if (!place.node || !place.number)
		return;

	unsigned lanes = draft_port(place.node, place.number)->facts.rate.lanes;

	add_text(&module, "module_type", either(&module, "typedesc", "type"));
	add_text(&module, "module_vendor", field(&module, "vendor"));
	add_text(&module, "module_part", field(&module, "pn"));
	add_text(&module, VALUE_CABLE_SERIAL, field(&module, "sn"));
	place_set_real(place, "module_length_m",
		       quantity_in(either(&module, "lengthcopperoractive", "length"), "m"));
	add_temperature(&module);
	if (!lanes || has_lanes_of_another_port(&module, lanes))
		return;
	add_light(&module, "rx", lanes);
	add_light(&module, "tx", lanes);
}
