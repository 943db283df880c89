#include "check/phy_readings.h"

#include "fabric/values.h"

#define VALUE_CHIP_TEMPERATURE "chip_temperature_c"

enum {
	/* Counts that were reset a moment ago cannot show that errors have stopped. */
	LEAST_SECONDS = 60,
};

static bool has_counted(const struct fabric *fabric, uint32_t port)
{
	return value_number(find_value(fabric, port, VALUE_PHY_SECONDS)) >= LEAST_SECONDS;
}

static bool has_histogram(const struct fabric *fabric, uint32_t port)
{
	return find_value(fabric, port, "fec_histogram_blocks") && has_counted(fabric, port);
}

static bool has_error_counts(const struct fabric *fabric, uint32_t port)
{
	return find_value(fabric, port, VALUE_PHY_SOURCE);
}

/* Copper in place of an optical module has neither light nor heat, and is sound. */
static bool has_module(const struct fabric *fabric, uint32_t port)
{
	return find_value(fabric, port, "module_type");
}

/* A port that is down has no module if its device gives registers and tells of none. */
static bool has_temperature(const struct fabric *fabric, uint32_t port)
{
	return has_module(fabric, port) ||
	       (peer_of(fabric, port) == NONE &&
		find_value(fabric, node_of(fabric, port)->first_port, VALUE_CHIP_TEMPERATURE));
}

static const struct {
	const char *check;
	bool (*is_read)(const struct fabric *fabric, uint32_t port);
} readings[] = {
	{ "phy.ber", has_counted },
	{ "phy.fec", has_error_counts },
	{ "phy.fec_margin", has_histogram },
	{ "phy.optical_power", has_module },
	{ "phy.temperature", has_temperature },
};

bool lacks_phy_reading(const struct fabric *fabric, const struct finding *earlier, uint32_t port)
{
	if (port == NONE || earlier->severity == SEVERITY_INFO)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
		if (g_str_equal(earlier->check->name, readings[i].check))
			return !readings[i].is_read(fabric, port);
	return false;
}
