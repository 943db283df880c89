/* A probe's pairs as a grid: figures where they fit, else a character for each cell. */
#include "report/probe_text.h"

#include "base/wrap.h"

#include <string.h>

enum {
	FIGURE_WIDTH = 9,
	MOST_ROWS = 32,
	LONGEST_NAME = 40,
};

struct grid {
	const struct probing *probing;
	GPtrArray *names; /* of the rail's endpoints */
	unsigned step, size; /* endpoints to a cell, and cells to a side */
	const struct measurement **cells;
};

/* The largest messages of the first test, where a slow part shows most plainly. */
static const struct measurement *shown_test(const struct probing *probing)
{
	const struct measurement *shown = NULL;

	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);

		if (has_figure(measurement) && (!shown || (measurement->test == shown->test &&
							   measurement->bytes > shown->bytes)))
			shown = measurement;
	}
	return shown;
}

static void place(struct grid *grid, unsigned row, unsigned column,
		  const struct measurement *measurement)
{
	const struct measurement **cell =
		&grid->cells[row / grid->step * grid->size + column / grid->step];
	bool is_same_pair =
		*cell && (*cell)->from == measurement->from && (*cell)->to == measurement->to;

	if (!*cell || is_same_pair || measurement->status > (*cell)->status)
		*cell = measurement;
}

static void fill(struct grid *grid, const struct measurement *shown, unsigned rail)
{
	const struct probing *probing = grid->probing;
	g_autofree unsigned *positions = g_new0(unsigned, probing->endpoints->len);

	for_each_endpoint(probing, index)
		if (endpoint_at(probing, index)->rail == rail) {
			positions[index] = grid->names->len;
			g_ptr_array_add(grid->names, (void *)endpoint_at(probing, index)->name);
		}
	grid->step = grid->names->len / (MOST_ROWS + 1) + 1;
	grid->size = (grid->names->len + grid->step - 1) / grid->step;
	grid->cells = g_new0(const struct measurement *, grid->size * grid->size + 1);
	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);

		if (measurement->test != shown->test || measurement->bytes != shown->bytes ||
		    endpoint_at(probing, measurement->from)->rail != rail)
			continue;
		place(grid, positions[measurement->from], positions[measurement->to], measurement);
		if (test_kinds[shown->test].lower_is_better)
			place(grid, positions[measurement->to], positions[measurement->from],
			      measurement);
	}
}

static void append_cell(GString *text, const struct measurement *cell, bool as_figure, bool colour)
{
	enum measurement_status status = cell ? cell->status : MEASUREMENT_PLANNED;
	bool stands_out = colour && status >= MEASUREMENT_SLOW;

	g_string_append(text, stands_out ? "\033[1;31m" : "");
	if (!as_figure)
		g_string_append_printf(text, " %c", " .!x"[status]);
	else
		g_string_append_printf(text, "%*s%c", FIGURE_WIDTH - 1,
				       cell && has_figure(cell) ? figure_label(cell->figure).text
				       : status == MEASUREMENT_FAILED ? "x"
								      : "-",
				       status == MEASUREMENT_SLOW ? '!' : ' ');
	g_string_append(text, stands_out ? "\033[0m" : "");
}

static void end_line(GString *text)
{
	while (text->len && text->str[text->len - 1] == ' ')
		g_string_truncate(text, text->len - 1);
	g_string_append_c(text, '\n');
}

static void append_grid(GString *text, const struct grid *grid, const struct measurement *shown,
			struct text_style style)
{
	g_autoptr(GString) title = g_string_new(NULL);
	int name_width = 0;

	for (guint i = 0; i < grid->names->len; i++)
		name_width = CLAMP((int)strlen(grid->names->pdata[i]), name_width, LONGEST_NAME);

	bool as_figures =
		grid->step == 1 && 3 + name_width + grid->size * FIGURE_WIDTH <= style.width;

	g_string_printf(title, "%s of %s from row to column", test_kinds[shown->test].name,
			size_label(shown->bytes).text);
	if (as_figures)
		g_string_append_printf(title, ", in %s", test_kinds[shown->test].unit);
	if (grid->step > 1)
		g_string_append_printf(title, ", %u endpoints to a row", grid->step);
	g_string_append_printf(title, " (%s! slow, x failed):", as_figures ? "" : ". passed, ");
	g_string_append_c(text, '\n');
	append_wrapped(text, title->str, 0, 2, style.width);
	g_string_append_printf(text, "%*s", 3 + name_width, "");
	for (unsigned column = 1; column <= grid->size; column++)
		g_string_append_printf(text, as_figures ? "%*u " : "%*u",
				       as_figures ? FIGURE_WIDTH - 1 : 2,
				       as_figures ? column : column % 10);
	end_line(text);
	for (unsigned row = 0; row < grid->size; row++) {
		g_string_append_printf(text, "%2u %-*.*s", row + 1, name_width, name_width,
				       (char *)grid->names->pdata[row * grid->step]);
		for (unsigned column = 0; column < grid->size; column++)
			append_cell(text, grid->cells[row * grid->size + column], as_figures,
				    style.colour);
		end_line(text);
	}
}

static unsigned worst_rail(const struct probing *probing, const struct measurement *shown)
{
	g_autofree unsigned *faults = g_new0(unsigned, probing->rails);
	unsigned worst = endpoint_at(probing, shown->from)->rail;

	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);
		unsigned rail = endpoint_at(probing, measurement->from)->rail;

		if (measurement->status >= MEASUREMENT_SLOW && ++faults[rail] > faults[worst])
			worst = rail;
	}
	return worst;
}

void append_probe_matrices(GString *text, const struct run *run, struct text_style style)
{
	const struct measurement *shown = shown_test(run->probing);

	for (unsigned rail = 0; shown && rail < run->probing->rails; rail++) {
		if (style.height && rail != worst_rail(run->probing, shown))
			continue;

		g_autoptr(GPtrArray) names = g_ptr_array_new();
		struct grid grid = { .probing = run->probing, .names = names };

		fill(&grid, shown, rail);
		if (grid.size > 1)
			append_grid(text, &grid, shown, style);
		g_free(grid.cells);
	}
}
