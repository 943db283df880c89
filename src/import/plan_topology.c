/* IBDM's and ibdiagnet's topology files. System types are not needed, so neither are IBNL files. */
#include "import/readers.h"

#include "base/error.h"

#include <string.h>

static bool read_end(struct plan *plan, const char *system, const char *port, struct plan_end *end)
{
	*end = (struct plan_end){ .system = plan_intern(plan, system) };
	if (!parse_plan_port(plan, port, end) || (!end->port && !end->cage))
		return false;

	/* A node with a factory's description goes by "S<system GUID>" and "N<node GUID>". */
	g_auto(GStrv) guid =
		end->part ? pattern_match(PATTERN("^N([[:xdigit:]]{16})$"), end->part) : NULL;

	end->guid = guid ? hex_value(guid[1]) : 0;
	end->is_unnamed = guid || g_regex_match(PATTERN("^S[[:xdigit:]]{16}$"), system, 0, NULL);
	if (end->is_unnamed && !guid)
		end->location = end->system; /* one system, whose place in the fabric tells which */
	return true;
}

static bool read_cable(struct plan *plan, const char *origin, const char *system, const char *line,
		       GError **error)
{
	enum {
		PORT = 1,
		WIDTH,
		SPEED,
		PEER,
		PEER_PORT
	};
	g_auto(GStrv) groups = pattern_match(PATTERN("^(\\S+?)\\s*-(?:(\\d+x)-)?(?:([\\w.]+?)G?-)?>"
						     "\\s*\\S+\\s+(\\S+)\\s+(\\S+)$"),
					     line);
	struct plan_cable cable = { .origin = plan_intern(plan, origin) };

	if (!groups)
		return fail(error,
			    "a cable is written 'PORT -4x-100G-> TYPE NAME PORT'; is the line "
			    "cut short?");
	if (!system)
		return fail(error, "this cable does not follow a line of the form 'TYPE NAME'");
	if (!read_end(plan, system, groups[PORT], &cable.ends[0]) ||
	    !read_end(plan, groups[PEER], groups[PEER_PORT], &cable.ends[1]))
		return fail(error, "a port is written like P17, U1/P1 or mlx5_0/P1, with a number "
				   "from 1 to 254");
	cable.rate.lanes = lanes_from_name(groups[WIDTH]);
	cable.rate.speed = MAX(speed_from_lane_name(groups[SPEED]), speed_from_name(groups[SPEED]));
	if ((*groups[WIDTH] && !cable.rate.lanes) || (*groups[SPEED] && !cable.rate.speed))
		return fail(error, "the width or the lane rate is not one that InfiniBand has");
	plan_add(plan, &cable);
	return true;
}

bool read_topology_plan(struct plan *plan, const char *path, char *text, GError **error)
{
	struct lines lines = { .rest = text };
	struct plan_mark mark = plan_get_mark(plan);
	const char *system = NULL;
	unsigned count = 0;

	for (char *line; (line = lines_next(&lines));) {
		line[strcspn(line, "#")] = '\0';
		if (!*g_strstrip(line))
			continue;
		if (strstr(line, "->") ||
		    g_regex_match(PATTERN("^\\S*P\\d[\\d/]*(\\s+-|$)"), line, 0, NULL)) {
			g_autofree char *origin = g_strdup_printf("%s:%u", path, lines.number);
			g_autoptr(GError) fault = NULL;

			if (++count > MAX_PLAN_CABLES)
				return fail(error, "%s has more than the limit of %s cables", path,
					    count_label(MAX_PLAN_CABLES).text);
			if (!read_cable(plan, origin, system, line, &fault))
				plan_note_unread(plan, origin, fault->message);
			continue;
		}

		g_auto(GStrv) header =
			pattern_match(PATTERN("^\\S+\\s+(\\S+)(?:\\s+CFG\\s*:.*)?$"), line);

		system = header ? plan_intern(plan, header[1]) : NULL; /* or a title, or a prompt */
	}
	plan_drop_contradictions(plan, mark.cables);
	return plan_has_gained(plan, mark, path, "lists no cable", error);
}
