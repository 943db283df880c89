/* The section CABLE_INFO of ibdiagnet2.db_csv. Its numbers are taken only with their unit. */
#include "import/db_csv.h"

#include <math.h>
#include <string.h>

enum {
	MOST_LANES = 8
};

#define DARK_MW 0.001

static bool is_given(const char *text)
{
	return *text && strcmp(text, "N/A") != 0 && strcmp(text, "NA") != 0;
}

/* NaN unless the cell is a number and this unit. */
static double quantity(const struct db_row *row, const char *column, const char *unit)
{
	const char *text = db_unguarded(db_text(row, column));
	char *end;
	double number = g_ascii_strtod(text, &end);

	return end > text && g_str_equal(end + strspn(end, " "), unit) ? number : NAN;
}

static void add_number(struct db_row *row, const char *name, double number)
{
	if (isfinite(number))
		db_add_value(row, (struct value){ name, .type = CELL_REAL, .real = number });
}

static void add_text(struct db_row *row, const char *name, const char *column)
{
	g_autofree char *text = g_strstrip(g_strdup(db_unguarded(db_text(row, column))));

	if (is_given(text))
		db_add_value(row, (struct value){ name, .type = CELL_TEXT, .text = text });
}

/* If the row has more lanes than the link, it does not say which of them are the link's. */
static void add_light(struct db_row *row, const char *direction, unsigned link_lanes)
{
	double lanes[MOST_LANES];

	for (unsigned lane = 0; lane < MOST_LANES; lane++) {
		struct label column = label_printf("%s%upower", direction, lane + 1);

		lanes[lane] = fmax(quantity(row, column.text, "mW"),
				   pow(10, quantity(row, column.text, "dBm") / 10));
		if (lane >= link_lanes && lanes[lane] > DARK_MW)
			return;
	}
	for (unsigned lane = 0; lane < MOST_LANES; lane++)
		if (lanes[lane] > DARK_MW)
			add_number(row,
				   label_printf("%s_power_mw_lane%u", direction, lane + 1).text,
				   lanes[lane]);
}

void db_read_cable(struct db_row *row)
{
	if (!*db_text(row, "nodeguid") || !db_value(row, "portnum"))
		return;

	const struct draft_port *port = db_port(row, "portnum");
	unsigned lanes = port ? port->facts.rate.lanes : 0;

	add_text(row, "module_type", "typedesc");
	add_text(row, "module_vendor", "vendor");
	add_text(row, "module_part", "pn");
	add_text(row, VALUE_CABLE_SERIAL, "sn");
	add_number(row, "module_length_m", quantity(row, "lengthcopperoractive", "m"));
	add_number(row, "module_temperature_c", quantity(row, "temperature", "C"));
	add_light(row, "rx", lanes);
	add_light(row, "tx", lanes);
}
