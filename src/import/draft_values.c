#include "import/draft_values.h"

#include "import/readers.h"

#include <math.h>
#include <string.h>

/* Devices write "no errors" as 15e-255. */
#define NO_ERRORS 1e-200

bool is_given(const char *text)
{
	return *text && strcmp(text, "N/A") != 0 && strcmp(text, "NA") != 0;
}

double quantity_in(const char *text, const char *unit)
{
	char *end;
	double number = g_ascii_strtod(text, &end);

	return end > text && isfinite(number) && g_str_equal(end + strspn(end, " "), unit) ? number
											   : NAN;
}

static void set(struct draft_place place, struct value value)
{
	struct draft_value added = { place.node, place.number, value };

	added.value.name = g_intern_string(value.name);
	if (place.node)
		g_array_append_val(place.draft->values, added);
}

void place_set_text(struct draft_place place, const char *name, const char *text)
{
	if (is_given(text))
		set(place, (struct value){ name, .type = CELL_TEXT,
					   .text = draft_text(place.draft, text) });
}

void place_set_real(struct draft_place place, const char *name, double real)
{
	if (isfinite(real))
		set(place, (struct value){ name, .type = CELL_REAL, .real = real });
}

void place_set_integer(struct draft_place place, const char *name, int64_t integer)
{
	set(place, (struct value){ name, .type = CELL_INTEGER, .integer = integer });
}

static bool is_rate(double number)
{
	return number >= 0 && number <= 1;
}

void place_set_error_rates(struct draft_place place, const double rates[3], const char *source)
{
	static const char *const names[] = { "raw_ber", "effective_ber", "symbol_ber" };

	if (!place.node || !place.number || !is_rate(rates[1]))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (is_rate(rates[i]))
			place_set_real(place, names[i], rates[i] < NO_ERRORS ? 0 : rates[i]);
	place_set_text(place, VALUE_PHY_SOURCE, source);
	place.draft->topics |= TOPIC_BIT(TOPIC_PHY);
}

void place_set_label(struct draft_place place, const char *label)
{
	g_auto(GStrv) parts = pattern_match(PATTERN("^\\d/(\\d{1,3}/\\d(?:/\\d)?)$"), label);

	if (parts && place.node && place.node->facts.type == NODE_SWITCH)
		place_set_text(place, VALUE_PORT_LABEL, parts[1]);
}

/* A run of ibdiagnet leaves those files of earlier runs that it does not write itself. */
void draft_begin_details(struct draft *draft, const char *text)
{
	const int64_t one_run_us = 3600 * (int64_t)G_USEC_PER_SEC;
	int64_t time_us = banner_time(text);

	if (lacks_closing_line(text))
		draft_note_shortfall(draft, 1, NO_CLOSING_LINE);
	if (time_us && draft->time_us && ABS(time_us - draft->time_us) > one_run_us)
		g_message("%s is from another run than the topology: its readings are of %s",
			  draft->path, time_label(time_us).text);
}

GHashTable *index_port_guids(const struct draft *draft)
{
	GHashTable *index = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	for (guint i = 0; i < draft->nodes->len; i++) {
		struct draft_node *node = draft->nodes->pdata[i];

		for (unsigned number = 0; number < node->ports->len; number++) {
			const uint64_t *guid = &draft_port(node, number)->facts.guid;

			if (*guid)
				g_hash_table_insert(index, g_memdup2(guid, sizeof(*guid)), node);
		}
	}
	for (guint i = 0; i < draft->nodes->len; i++) {
		struct draft_node *node = draft->nodes->pdata[i];

		if (!g_hash_table_contains(index, &node->facts.guid))
			g_hash_table_insert(index, g_memdup2(&node->facts.guid, sizeof(uint64_t)),
					    node);
	}
	return index;
}

struct draft_place find_place(struct draft *draft, GHashTable *index, uint64_t guid,
			      unsigned number)
{
	struct draft_node *node = g_hash_table_lookup(index, &guid);
	bool has_port =
		node && number && (number <= node->facts.port_count || number < node->ports->len);

	return (struct draft_place){ draft, has_port ? node : NULL, number };
}
