/* Keeps the ERRORS_ and WARNINGS_ rows of ibdiagnet2.db_csv, for check/dump_events.c to judge. */
#include "fabric/dump_values.h"
#include "import/db_csv.h"

#include <string.h>

enum {
	MOST_ALIKE = 8, /* rows of one event at one port, such as one for each counter */
	MOST_AT_A_PORT = 256,
};

/* Such rows may come before the nodes, so they wait for the end of the file. */
struct event_row {
	uint64_t guid, number;
	unsigned line;
	const char *text;
};

/* An event counts even if its place makes no sense. */
static uint64_t number_in(const struct db_row *row, const char *column)
{
	const char *text = db_text(row, column);

	return g_ascii_strtoull(text, NULL, g_ascii_strncasecmp(text, "0x", 2) ? 10 : 16);
}

void db_read_event(struct db_row *row)
{
	const char *name = db_text(row, "eventname");
	g_autofree char *word = g_strcanon(g_ascii_strup(*name ? name : "UNNAMED", -1),
					   G_CSET_A_2_Z G_CSET_DIGITS, '_');
	g_autofree char *text = g_strdup_printf("%.100s,%.60s,%.500s", row->section, word,
						db_unguarded(db_text(row, "summary")));
	struct event_row event = { number_in(row, "nodeguid"), number_in(row, "portnumber"),
				   row->line, NULL };

	if (db_count(row->notes, "alike %s %u %.100s %.60s", guid_label(event.guid).text,
		     (unsigned)event.number, row->section, word) >= MOST_ALIKE)
		return;
	event.text = draft_text(row->draft, text);
	g_ptr_array_add(row->notes->events, g_memdup2(&event, sizeof(event)));
}

static void add_event(struct draft *draft, struct db_notes *notes, const struct event_row *event)
{
	struct draft_node *node =
		event->guid ? draft_find(draft, guid_label(event->guid).text) : NULL;
	struct draft_place place = { draft, node ?: draft->nodes->pdata[0],
				     node && event->number <= node->facts.port_count ? event->number
										     : 0 };
	const char *name = node ? VALUE_EVENT : VALUE_FABRIC_EVENT;
	unsigned count = db_count(notes, "%s %u %u", name, place.node->index, place.number);

	if (count < MOST_AT_A_PORT)
		place_set_text(place, label_printf("%s%u", name, count + 1).text, event->text);
	else
		draft_note_shortfall(
			draft, event->line,
			"there are too many events at one place; the rest were left out");
}

void db_end_events(struct draft *draft, struct db_notes *notes)
{
	for (guint i = 0; draft->nodes->len && i < notes->events->len; i++)
		add_event(draft, notes, notes->events->pdata[i]);
}
