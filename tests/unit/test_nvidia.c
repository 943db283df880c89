/* The nvidia plugin on what the simulator cannot give: old firmware, long intervals and noise. */
#include "nvidia/nvidia.h"

#include <glib.h>

enum {
	PORT = 1,
	PAGE = 8,
	HOUR = 3600
};

static const struct lane_map four_lanes = { 4, { 0, 1, 2, 3 }, { 0, 1, 2, 3 } };

/* One 200 Gb/s port, now and `seconds_between` ago. */
static GHashTable *numbers, *earlier, *texts;
static double seconds_between, ber_setting_of_all, margin;
static int severity;

static void put(GHashTable *table, const char *name, double number)
{
	g_hash_table_insert(table, g_strdup(name), g_memdup2(&number, sizeof(number)));
}

static double take(GHashTable *table, uint32_t port, const char *name)
{
	const double *number = port == PORT ? g_hash_table_lookup(table, name) : NULL;

	return number ? *number : NAN;
}

static void get_node(struct ibvet_scan *scan, uint32_t node, struct ibvet_node *out, size_t size)
{
	*out = (struct ibvet_node){ .type = IBVET_SWITCH, .first_port = PORT, .port_count = 1 };
}

static void get_port(struct ibvet_scan *scan, uint32_t port, struct ibvet_port *out, size_t size)
{
	*out = (struct ibvet_port){ .number = port,
				    .peer = IBVET_NONE,
				    .lanes = 4,
				    .speed = "HDR",
				    .gbps = 200,
				    .is_up = true };
}

static void set_text(struct ibvet_scan *scan, uint32_t port, const char *name, const char *text,
		     size_t length)
{
	g_hash_table_insert(texts, g_strdup(name), g_strndup(text, length));
}

static void set_integer(struct ibvet_scan *scan, uint32_t port, const char *name, int64_t value)
{
	put(numbers, name, (double)value);
}

static void set_real(struct ibvet_scan *scan, uint32_t port, const char *name, double value)
{
	put(numbers, name, value);
}

static const char *get_text(struct ibvet_scan *scan, uint32_t port, const char *name)
{
	return port == PORT ? g_hash_table_lookup(texts, name) : NULL;
}

static double get_number(struct ibvet_scan *scan, uint32_t port, const char *name)
{
	return take(numbers, port, name);
}

static double get_earlier(struct ibvet_scan *scan, uint32_t port, const char *name, double *seconds)
{
	*seconds = seconds_between;
	return take(earlier, port, name);
}

static double get_setting(struct ibvet_scan *scan, const char *section, const char *key)
{
	static const struct {
		const char *key;
		double value;
	} settings[] = { { "least_errors", 10 },   { "fec_tail_symbols", 12 },
			 { "light_margin_db", 1 }, { "lane_spread_db", 6 },
			 { "light_loss_db", 3 },   { "temperature_margin_c", 5 },
			 { "chip_limit_c", 105 } };

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		if (g_str_equal(key, settings[i].key))
			return settings[i].value;
	return ber_setting_of_all;
}

static void report_margin(struct ibvet_scan *scan, uint32_t port, const char *measure,
			  double percent, const char *message)
{
	g_assert_null(strstr(message, "nan"));
	margin = fmin(margin, percent);
}

static void report(struct ibvet_scan *scan, const struct ibvet_finding *finding)
{
	g_assert_null(strstr(finding->message, "nan"));
	severity = MAX(severity, (int)finding->severity);
}

static const struct ibvet_api api = { sizeof(api), get_node, get_port,	   NULL,       set_text,
				      set_integer, set_real, get_text,	   get_number, get_earlier,
				      get_setting, report,   report_margin };
static struct ibvet_scan scan = { sizeof(scan), &api, 1, 2, true, NULL, true };

static void forget(void)
{
	g_hash_table_remove_all(numbers);
	g_hash_table_remove_all(earlier);
	g_hash_table_remove_all(texts);
	severity = -1;
	margin = NAN;
	ber_setting_of_all = 1e-13;
}

static void put16(uint8_t *bytes, unsigned offset, int value)
{
	bytes[offset] = (uint16_t)value >> 8;
	bytes[offset + 1] = value;
}

static void test_power_in_whole_dbm(void)
{
	uint8_t reg[220] = { [PAGE + 4] = 0x20 };

	forget();
	put16(reg, PAGE + 0x50, -3);
	put16(reg, PAGE + 0x52, 2);
	put16(reg, PAGE + 0x54, -40);
	put16(reg, PAGE + 0x88, 5);
	put16(reg, PAGE + 0x8a, -10);
	decode_module(&scan, PORT, reg, &four_lanes);
	check_ports(&scan);
	g_assert_cmpfloat_with_epsilon(take(numbers, PORT, "rx_power_mw_lane1"), 0.501, 0.001);
	g_assert_cmpfloat_with_epsilon(take(numbers, PORT, "rx_power_mw_lane2"), 1.585, 0.001);
	g_assert_cmpfloat_with_epsilon(take(numbers, PORT, "rx_power_min_mw"), 0.1, 0.001);
	g_assert_true(isnan(take(numbers, PORT, "rx_power_mw_lane3")));
	g_assert_cmpint(severity, ==, -1);
}

static void test_limits_of_zero_are_none(void)
{
	uint8_t reg[220] = { [PAGE + 4] = 0x20 };

	forget();
	put16(reg, PAGE + 0x4c, 90 * 256);
	put16(reg, PAGE + 0x50, 900);
	decode_module(&scan, PORT, reg, &four_lanes);
	check_ports(&scan);
	g_assert_cmpfloat(take(numbers, PORT, "rx_power_mw_lane1"), ==, 0.9);
	g_assert_cmpint(severity, ==, -1);
}

static void test_lanes_of_an_unmapped_twin_are_unknown(void)
{
	uint8_t reg[220] = { [PAGE + 4] = 0x20, [PAGE + 6] = 8 };

	forget();
	put16(reg, PAGE + 0x50, 900);
	decode_module(&scan, PORT, reg, &(struct lane_map){ 0 });
	g_assert_nonnull(get_text(&scan, PORT, "module_type"));
	g_assert_true(isnan(take(numbers, PORT, "rx_power_mw_lane1")));
}

static void test_empty_register_is_not_a_clean_link(void)
{
	forget();
	decode_error_rates(&scan, PORT, (uint8_t[220]){ 0 });
	g_assert_null(get_text(&scan, PORT, IBVET_VALUE_PHY_SOURCE));
}

static void test_oldest_firmware(void)
{
	forget();
	g_assert_false(decode_general_info(
		&scan, PORT, (uint8_t[IBVET_MAD_SIZE]){ [65] = 7, 4, 2, [101] = 1, 2, 3 }));
	g_assert_cmpstr(get_text(&scan, PORT, IBVET_VALUE_FIRMWARE), ==, "7.4.2");
}

static void test_history(void)
{
	/* The limit is 72 errors an hour. */
	static const struct {
		double earlier_errors, earlier_age, between, errors, age;
		int severity;
	} cases[] = {
		{ 1e6, HOUR, HOUR, 1e6, 2 * HOUR, -1 }, /* long over */
		{ 1e6, HOUR, 5, 1e6, HOUR + 5, IBVET_WARNING }, /* too soon to tell */
		{ 1e6, HOUR, HOUR, 1e6 + 50, 2 * HOUR, -1 },
		{ 0, 1000 * HOUR, HOUR, 100, 1001 * HOUR, IBVET_ERROR }, /* the average hides it */
		{ 0, HOUR, 1, 9, HOUR + 1, -1 }, /* too few */
		{ 1e6, HOUR, HOUR, 500, 600, IBVET_ERROR }, /* all since the clearing */
		{ 1e6, HOUR, HOUR, 3, 600, -1 },
		{ 400, 60, 10 * HOUR, 401, 600, IBVET_ERROR }, /* cleared, though nothing fell */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		forget();
		seconds_between = cases[i].between;
		put(earlier, "phy_effective_errors", cases[i].earlier_errors);
		put(earlier, "phy_seconds", cases[i].earlier_age);
		put(numbers, "phy_effective_errors", cases[i].errors);
		put(numbers, "phy_seconds", cases[i].age);
		put(numbers, "effective_ber", cases[i].errors / 200e9 / cases[i].age);
		check_ports(&scan);
		g_assert_cmpint(severity, ==, cases[i].severity);
	}
}

/* A margin is negative exactly where there is a finding. */
static void expect(int wanted)
{
	check_ports(&scan);
	g_assert_cmpint(severity, ==, wanted);
	g_assert_cmpint(margin < 0, ==, wanted >= IBVET_WARNING);
}

static void test_light_and_heat(void)
{
	static const struct {
		double weak_dbm, others_dbm, best_dbm, celsius;
		int severity;
	} cases[] = {
		{ -1, 0, 0, 50, -1 },
		{ -11.5, 1.5, NAN, 50,
		  IBVET_WARNING }, /* within the limits, but far below the rest */
		{ -5, 0, NAN, 50, -1 },
		{ -12.5, -11, NAN, 50, IBVET_WARNING }, /* all dim, and one near the limit */
		{ -11.5, -11, NAN, 50, -1 },
		{ 5, 5, NAN, 50, -1 }, /* near the upper limit */
		{ -4, -4, 0, 50, IBVET_WARNING }, /* has faded */
		{ -2, -2, 0, 50, -1 },
		{ 0, 0, 0, 75, -1 },
		{ 0, 0, 0, 79, IBVET_WARNING },
		{ 0, 0, 0, 81, IBVET_ERROR },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		forget();
		set_string(&scan, PORT, "module_type", "optical transceiver");
		for (unsigned lane = 0; lane < 4; lane++)
			put(numbers, lane_name("rx_power_mw", lane).text,
			    pow(10, (lane == 1 ? cases[i].weak_dbm : cases[i].others_dbm) / 10));
		put(numbers, "best_rx_power_mw_lane2", pow(10, cases[i].best_dbm / 10));
		put(numbers, "rx_power_min_mw", 0.05);
		put(numbers, "rx_power_max_mw", 3.5);
		put(numbers, "module_temperature_c", cases[i].celsius);
		put(numbers, "module_temperature_max_c", 80);
		expect(cases[i].severity);
	}
}

static void test_histogram(void)
{
	const double blocks_a_second = 200e9 / 5120;
	static const struct {
		const char *bin;
		double earlier_blocks, earlier_age, between, blocks, age;
		int severity;
	} cases[] = {
		{ "fec_histogram_11", NAN, NAN, 0, 1e6, HOUR, -1 },
		{ "fec_histogram_14", NAN, NAN, 0, 100, HOUR, IBVET_WARNING },
		{ "fec_histogram_14", NAN, NAN, 0, 9, 60, -1 }, /* too few */
		{ "fec_histogram_14", NAN, NAN, 0, 100, 1000 * HOUR, -1 }, /* too rare */
		{ "fec_histogram_14", NAN, 999 * HOUR, HOUR, 100, 1000 * HOUR, IBVET_WARNING },
		{ "fec_histogram_14", 1e4, HOUR, HOUR, 1e4, 2 * HOUR, -1 }, /* long over */
		{ "fec_histogram_14", 1e4, HOUR, 5, 1e4, HOUR + 5, IBVET_WARNING }, /* too soon */
		{ "fec_histogram_14", 1e4, HOUR, HOUR, 100, 600, IBVET_WARNING }, /* cleared */
		{ "fec_histogram_14", 1e4, 60, HOUR, 1e4, 600, IBVET_WARNING }, /* likewise */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		forget();
		seconds_between = cases[i].between;
		put(earlier, cases[i].bin, cases[i].earlier_blocks);
		put(earlier, "fec_histogram_blocks", cases[i].earlier_age * blocks_a_second);
		put(numbers, cases[i].bin, cases[i].blocks);
		put(numbers, "fec_histogram_blocks", cases[i].age * blocks_a_second);
		expect(cases[i].severity);
	}
}

static void test_bins_must_rise(void)
{
	uint8_t reg[220] = { 0x10, [5] = 3, [0x15] = 7, [0x17] = 1, [0x19] = 15, [0x1b] = 8 };

	g_assert_cmpuint(decode_bins(reg).count, ==, 3);
	g_assert_cmpuint(decode_bins(reg).low[2], ==, 8);
	reg[0x1b] = 7;
	g_assert_cmpuint(decode_bins(reg).count, ==, 0);
}

static void test_device_limits_must_make_sense(void)
{
	static const struct ber_thresholds raw = { 0x105, 0x104 }, effective = { 0x50c, 0x10b },
					   symbol = { 0x10d, 0x10c };
	const struct ber_thresholds doubtful[][BER_KINDS] = {
		{ raw, raw, raw }, /* the kind was ignored */
		{ symbol, effective, raw },
		{ raw, symbol, effective },
		{ raw, effective, { 0, 0 } },
		{ raw, effective, { symbol.error, symbol.warning } },
		{ { 0x108, 0x107 }, effective, symbol }, /* would fail sound links */
	};

	forget();
	for (size_t i = 0; i < COUNT_OF(doubtful); i++)
		decode_ber_limits(&scan, PORT, doubtful[i]);
	g_assert_cmpuint(g_hash_table_size(numbers), ==, 0);
	decode_ber_limits(&scan, PORT, (struct ber_thresholds[]){ raw, effective, symbol });
	g_assert_cmpfloat_with_epsilon(take(numbers, PORT, "effective_ber_warning_limit"), 5e-12,
				       1e-20);

	/* The switch warns at 72 errors an hour, and calls 720 an error. */
	ber_setting_of_all = -1;
	seconds_between = HOUR;
	put(earlier, "phy_symbol_errors", 0);
	put(earlier, "phy_seconds", HOUR);
	put(numbers, "phy_seconds", 2 * HOUR);
	put(numbers, "phy_symbol_errors", 50);
	expect(-1);
	put(numbers, "phy_symbol_errors", 500);
	expect(IBVET_WARNING);
	put(numbers, "phy_symbol_errors", 5000);
	expect(IBVET_ERROR);
}

/* The buffers have their exact sizes, for the sanitizers. */
static void test_noise(void)
{
	for (int round = 0; round < 5000; round++) {
		g_autofree uint8_t *mad = g_malloc(IBVET_MAD_SIZE);
		const uint8_t *reg = mad + IBVET_MAD_SIZE - 220;

		forget();
		for (int i = 0; i < IBVET_MAD_SIZE; i++)
			mad[i] = g_test_rand_bit() ? g_test_rand_int() : 0;

		struct lane_map map = decode_lane_map(reg);

		decode_general_info(&scan, PORT, mad);
		decode_chip_temperature(&scan, PORT, reg);
		decode_error_rates(&scan, PORT, reg);
		decode_link_down(&scan, PORT, reg);
		decode_label(&scan, PORT, reg);
		decode_module(&scan, PORT, reg, &map);

		struct bins bins = decode_bins(reg);

		decode_histogram(&scan, PORT, reg, &bins);
		check_ports(&scan);
		g_assert_cmpuint(g_hash_table_size(numbers), <=, 32 + MOST_BINS);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_test_add_func("/nvidia/power-in-whole-dbm", test_power_in_whole_dbm);
	g_test_add_func("/nvidia/limits-of-zero", test_limits_of_zero_are_none);
	g_test_add_func("/nvidia/unmapped-twin", test_lanes_of_an_unmapped_twin_are_unknown);
	g_test_add_func("/nvidia/empty-register", test_empty_register_is_not_a_clean_link);
	g_test_add_func("/nvidia/oldest-firmware", test_oldest_firmware);
	g_test_add_func("/nvidia/history", test_history);
	g_test_add_func("/nvidia/light-and-heat", test_light_and_heat);
	g_test_add_func("/nvidia/histogram", test_histogram);
	g_test_add_func("/nvidia/bins", test_bins_must_rise);
	g_test_add_func("/nvidia/device-limits", test_device_limits_must_make_sense);
	g_test_add_func("/nvidia/noise", test_noise);
	return g_test_run();
}
