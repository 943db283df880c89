/* The many ways in which people write a port. */
#include "import/readers.h"

#include <string.h>

static bool set_number(struct plan_end *end, const char *digits)
{
	end->port = digits_value(digits);
	return end->port && end->port <= MAX_PORT_NUMBER;
}

bool parse_plan_port(struct plan *plan, const char *text, struct plan_end *end)
{
	size_t length = end->system ? strlen(end->system) : 0;
	g_auto(GStrv) groups = NULL;

	if (strlen(text) > MAX_PLAN_NAME_BYTES)
		return false;
	/* UFM gives an adapter by its whole description, "node01 mlx5_0"; others write "leaf01-33".
	 */
	if (length && !g_ascii_strncasecmp(text, end->system, length) && text[length] &&
	    strchr(" -:", text[length]))
		text += length + 1;
	if (g_regex_match(PATTERN("^\\d(\\.\\d+)?E\\+0?[0-2]$"), text, 0, NULL)) /* "1.70E+01" */
		return set_number(end, label_printf("%.0f", g_ascii_strtod(text, NULL)).text);
	if ((groups = pattern_match(PATTERN("^ib(\\d\\d?)$"), text))) {
		end->port = digits_value(groups[1]);
		end->is_interface = true;
		return true;
	}
	if ((groups = pattern_match(PATTERN("^(?:IB\\s*)?(?:port|swp|p)?[\\s#]*(\\d+)(?:[.,]0+)?$"),
				    text)))
		return set_number(end, groups[1]);
	if ((groups = pattern_match(
		     PATTERN("^(?:(?:U1/)?P|port|cage|IB)?\\s*0*(\\d{1,3}(?:/\\d{1,3}){1,3})$"),
		     text))) {
		end->cage = plan_intern(plan, groups[1]);
		return true;
	}
	/* A Quantum-3's cage, port and split. A plane is part of the same cable. */
	if ((groups = pattern_match(PATTERN("^(sw\\d{1,3}p\\d(?:s\\d)?)(?:pl\\d)?$"), text))) {
		g_autofree char *label = g_ascii_strdown(groups[1], -1);

		end->cage = plan_intern(plan, label);
		return true;
	}
	/* A director's leaf board, its chip, and the chip's port. */
	if ((groups = pattern_match(
		     PATTERN("^Blade\\s*(\\d{1,3})[_\\s]*Port\\s*(\\d{1,3})/(\\d+)$"), text))) {
		end->part = plan_intern(plan, label_printf("L%02u/U%u", digits_value(groups[1]),
							   digits_value(groups[2]))
						      .text);
		return set_number(end, groups[3]);
	}
	if ((groups = pattern_match(PATTERN("^([a-z][\\w./+\\x80-\\xff-]*?)(?:[/"
					    ":]P?|\\s+port\\s*)(\\d+)$|^(\\S+)/P(\\d+)$"),
				    text))) {
		int part = *groups[1] ? 1 : 3;

		end->part = plan_intern(plan, groups[part]);
		return set_number(end, groups[part + 1]);
	}
	/* An adapter alone. A spreadsheet's "Jan-17", for what was typed as 1/17, is not one. */
	end->part = plan_intern(plan, text);
	return g_regex_match(PATTERN("^(?!(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-)[a-z]["
				     "\\w.-]*\\d\\w*$"),
			     text, 0, NULL);
}
