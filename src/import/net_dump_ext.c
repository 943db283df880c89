/* ibdiagnet2.net_dump_ext: a row for each port, with its bit error rates. */
#include "import/draft_values.h"
#include "import/readers.h"

#include <math.h>
#include <string.h>

enum {
	MOST_COLUMNS = 64
};

/* Columns change between versions, so they are found by name. */
struct table_row {
	char **header, **cells;
};

static char **split_row(const char *line, int most)
{
	char **cells = g_strsplit(line, ":", most);

	for (char **cell = cells; *cell; cell++)
		g_strstrip(*cell);
	return cells;
}

static const char *cell_of(struct table_row row, const char *column)
{
	for (size_t i = 0; row.header[i] && row.cells[i]; i++)
		if (!g_ascii_strcasecmp(row.header[i], column))
			return row.cells[i];
	return "";
}

static double number_of(struct table_row row, const char *column)
{
	return quantity_in(cell_of(row, column), "");
}

static void read_row(struct draft *draft, GHashTable *index, struct table_row row)
{
	/* Before ports had labels, the column "#" held their numbers. */
	const char *number = cell_of(row, *cell_of(row, "#IB") ? "#IB" : "#");
	struct draft_place place =
		find_place(draft, index, g_ascii_strtoull(cell_of(row, "GUID"), NULL, 16),
			   digits_value(number));
	const double rates[] = { number_of(row, "Raw BER"), number_of(row, "Effective BER"),
				 number_of(row, "Symbol BER") };

	place_set_label(place, cell_of(row, "#"));
	/* A port that is down keeps the figures of its last link. */
	if (!place.node || !draft_port(place.node, place.number)->peer)
		return;
	place_set_text(place, "fec_mode", cell_of(row, "FEC mode"));
	place_set_error_rates(place, rates, "net_dump_ext");
	place_set_real(place, VALUE_EFFECTIVE_ERRORS, number_of(row, "Effective Err"));
	place_set_real(place, VALUE_SYMBOL_ERRORS, number_of(row, "Symbol Err"));
}

bool read_net_dump_ext(struct draft *draft, char *text, GError **error)
{
	g_autoptr(GHashTable) index = index_port_guids(draft);
	g_auto(GStrv) header = NULL;
	struct lines lines = { .rest = text };

	draft_begin_details(draft, text);
	for (const char *line; (line = lines_next(&lines));) {
		if (!header && g_str_has_prefix(line, "Ty "))
			header = split_row(line, MOST_COLUMNS);
		else if (header && *line && *line != '#') {
			g_auto(GStrv) cells = split_row(line, (int)g_strv_length(header));

			if (g_strv_length(cells) < g_strv_length(header))
				draft_note_shortfall(draft, lines.number,
						     "the row has too few cells, and was left out");
			else
				read_row(draft, index, (struct table_row){ header, cells });
		}
	}
	return true;
}
