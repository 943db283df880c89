/* What the readers of several formats share. */
#include "import/readers.h"

#include <string.h>
#include <time.h>

int64_t parse_dump_time(const char *text, const char *format)
{
	struct tm parts = { 0 };
	const char *rest = strptime(text, format, &parts);

	if (!rest)
		return 0;

	/* ibdiagnet writes "09:30:00 CET +0100". */
	g_auto(GStrv) zone =
		pattern_match(PATTERN("^\\s+(?:\\S+\\s+)?([-+])(\\d\\d)(\\d\\d)\\b"), rest);
	int64_t ahead = zone ? digits_value(zone[2]) * 3600 + digits_value(zone[3]) * 60 : 0;

	return MAX(0, timegm(&parts) + (zone && *zone[1] == '-' ? ahead : -ahead)) * G_USEC_PER_SEC;
}

int64_t banner_time(const char *text)
{
	g_auto(GStrv) groups = pattern_match(
		PATTERN("^#[ \\t]*(?:(?:Running )?timestamp|File created at)[ \\t]*:(.*)"), text);

	return groups ? parse_dump_time(groups[1], " %F %T") : 0;
}

bool lacks_closing_line(const char *text)
{
	return g_regex_match(PATTERN("^#[ \\t]*File created at"), text, 0, NULL) &&
	       !g_regex_match(PATTERN("^#[ \\t]*File closed at"), text, 0, NULL);
}

void note_shortfall_in(struct fabric *fabric, const char *path, unsigned line, const char *cause)
{
	g_autofree char *text = g_strdup_printf("%s:%u: %s", path, line, cause);

	if (!fabric->shortfall)
		fabric->shortfall = fabric_intern(fabric, text, strlen(text));
	fabric->cut_short = true;
}

static unsigned index_of_start(const char *word, const char *const *starts, unsigned count)
{
	for (unsigned i = 1; i < count; i++)
		if (starts[i] && !g_ascii_strncasecmp(word, starts[i], strlen(starts[i])))
			return i;
	return 0;
}

unsigned port_state_from_word(const char *word)
{
	static const char *const starts[] = { NULL, "DOWN", "INI", "ARM", "ACT" };

	return index_of_start(word, starts, G_N_ELEMENTS(starts));
}

unsigned physical_state_from_word(const char *word)
{
	static const char *const starts[] = {
		NULL, "SLEEP", "POLL", "DISABLE", "PortConfiguration", "LinkUp", "LinkError", "Phy"
	};

	if (!g_ascii_strcasecmp(word, "LINK UP"))
		return PHYSICAL_LINK_UP;
	return index_of_start(word, starts, G_N_ELEMENTS(starts));
}
