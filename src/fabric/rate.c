#include "fabric/rate.h"

static const struct {
	const char *name, *lane_name;
	double lane_gbps;
} speeds[SPEED_COUNT] = {
	[SPEED_UNKNOWN] = { "?", "?", 0 },	  [SPEED_SDR] = { "SDR", "2.5", 2 },
	[SPEED_DDR] = { "DDR", "5", 4 },	  [SPEED_QDR] = { "QDR", "10", 8 },
	[SPEED_FDR10] = { "FDR10", "FDR10", 10 }, [SPEED_FDR] = { "FDR", "14", 14.0625 * 64 / 66 },
	[SPEED_EDR] = { "EDR", "25", 25 },	  [SPEED_HDR] = { "HDR", "50", 50 },
	[SPEED_NDR] = { "NDR", "100", 100 },	  [SPEED_XDR] = { "XDR", "200", 200 },
};

static const unsigned widths[] = { 1, 2, 4, 8, 12 };

const char *speed_name(enum speed speed)
{
	return speeds[speed].name;
}

const char *speed_lane_name(enum speed speed)
{
	return speeds[speed].lane_name;
}

enum speed speed_from_name(const char *text)
{
	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
		if (!g_ascii_strcasecmp(text, speeds[speed].name))
			return speed;
	return SPEED_UNKNOWN;
}

enum speed speed_from_lane_name(const char *text)
{
	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
		if (!g_ascii_strcasecmp(text, speeds[speed].lane_name))
			return speed;
	return SPEED_UNKNOWN;
}

unsigned lanes_from_name(const char *text)
{
	char *end;
	guint64 lanes = g_ascii_strtoull(text, &end, 10);

	if (*end && g_ascii_strcasecmp(end, "x"))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
		if (lanes == widths[i])
			return widths[i];
	return 0;
}

double rate_gbps(struct rate rate)
{
	return rate.lanes * speeds[rate.speed].lane_gbps;
}

struct rate rate_best_common(struct rate_set a, struct rate_set b)
{
	return (struct rate){
		.lanes = MAX(0, g_bit_nth_msf(a.widths & b.widths, -1)),
		.speed = MAX(0, g_bit_nth_msf(a.speeds & b.speeds, -1)),
	};
}

struct label width_label(struct rate rate)
{
	if (rate.lanes)
		return label_printf("%ux", rate.lanes);
	return rate.raw_width ? label_printf("width-0x%02x", rate.raw_width) : label_printf("?");
}

struct label speed_label(struct rate rate)
{
	if (!rate.speed && rate.raw_speed)
		return label_printf("speed-0x%03x", rate.raw_speed);
	return label_printf("%s", speed_name(rate.speed));
}

struct label rate_label(struct rate rate)
{
	return label_printf("%s %s", width_label(rate).text, speed_label(rate).text);
}

static void append_choice(struct label *list, const char *choice)
{
	*list = label_printf("%s%s%s", list->text, *list->text ? "," : "", choice);
}

struct label widths_label(struct rate_set set)
{
	struct label list = { "" };

	for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
		if (set.widths >> widths[i] & 1)
			append_choice(&list, label_printf("%ux", widths[i]).text);
	return list;
}

struct label speeds_label(struct rate_set set)
{
	struct label list = { "" };

	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
		if (set.speeds >> speed & 1)
			append_choice(&list, speed_name(speed));
	return list;
}
