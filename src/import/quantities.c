#include "import/quantities.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text_file.h"

#include <math.h>
#include <string.h>

static bool parse_speed_name(const char *text, struct rate *rate, GError **error)
{
	static const char *const names[] = { "SDR", "DDR", "QDR", "FDR10", "FDR",
					     "EDR", "HDR", "NDR", "XDR" };

	if (g_ascii_isdigit(*text))
		return fail(
			error,
			"the speed '%s' could be a lane's or the link's: name it (such as NDR), or "
			"give a lane rate instead",
			text);
	rate->speed = speed_from_name(text);

	g_auto(GStrv) nominal = pattern_match(PATTERN("^([HNX]DR)[ -]?([1-8]00)G?$"), text);

	if (nominal) /* "HDR100" is two lanes of HDR, and "HDR200" four */
		return fail(error, "%s is a width too: give '%.0fx%s'", text,
			    digits_value(nominal[2]) /
				    rate_gbps((struct rate){
					    .lanes = 1, .speed = speed_from_name(nominal[1]) }),
			    nominal[1]);
	return rate->speed || fail_not_one_of(error, text, names, G_N_ELEMENTS(names));
}

bool parse_speed(const char *text, struct rate *rate, GError **error)
{
	g_auto(GStrv) with_width = pattern_match(PATTERN("^(\\d+x)[ -]?([A-Z]DR(?:10)?)$"), text);

	if (with_width)
		return parse_width(with_width[1], rate, error) &&
		       parse_speed_name(with_width[2], rate, error);
	return parse_speed_name(text, rate, error);
}

bool parse_lane_rate(const char *text, struct rate *rate, GError **error)
{
	rate->speed = speed_from_lane_name(text);
	return rate->speed ||
	       fail(error, "'%s' is not a lane rate: 2.5, 5, 10, FDR10, 14, 25, 50, 100 or 200",
		    text);
}

bool parse_width(const char *text, struct rate *rate, GError **error)
{
	rate->lanes = lanes_from_name(text);
	return rate->lanes || fail(error, "'%s' is not a width: 1x, 2x, 4x, 8x or 12x", text);
}

bool parse_time_up_to(const char *text, unsigned max_days, double *seconds, GError **error)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "ms", 0.001 }, { "min", 60 }, { "sec", 1 },   { "s", 1 },
		      { "m", 60 },     { "h", 3600 }, { "d", 86400 }, { "w", 7 * 86400 } };
	const char *rest = text;

	for (*seconds = 0; g_ascii_isdigit(*rest);) {
		char *end;
		double number = g_ascii_strtod(rest, &end), scale = rest == text && !*end;

		rest = end + strspn(end, " ");
		for (size_t i = 0; i < G_N_ELEMENTS(units) && !scale; i++)
			if (!g_ascii_strncasecmp(rest, units[i].name, strlen(units[i].name))) {
				scale = units[i].seconds;
				rest += strlen(units[i].name);
			}
		*seconds += scale ? number * scale : NAN;
	}
	if (*rest || !(*seconds > 0 && *seconds <= max_days * 86400.0))
		return fail(error, "'%s' is not a time such as 30s, 10m or 2h, up to %ud", text,
			    max_days);
	return true;
}
