/* A probe's pairs in words and as a list, for when a grid would be nearly empty. */
#include "report/pair_matrix.h"
#include "report/probe_text.h"

#include "base/wrap.h"

#include <math.h>

enum {
	MOST_MISSES_ON_SCREEN = 8
};

struct pair_list {
	const struct probing *probing;
	const bool *is_blamed;
	GPtrArray *misses;
	unsigned passed, shared;
	const struct measurement *closest; /* to its pass mark, of those that passed */
};

/* 1 at the pass mark, and less for a worse figure. */
static double share_of_mark(const struct measurement *cell)
{
	if (!has_figure(cell))
		return 0;
	if (!(cell->pass_mark > 0))
		return INFINITY;
	return test_kinds[cell->test].lower_is_better ? cell->pass_mark / cell->figure
						      : cell->figure / cell->pass_mark;
}

static int compare_misses(const void *left, const void *right)
{
	return COMPARE(share_of_mark(*(void *const *)left), share_of_mark(*(void *const *)right));
}

static void add_cell(struct pair_list *list, const struct measurement *cell)
{
	if (is_set_aside(cell)) {
		list->shared++;
	} else if (is_miss(cell)) {
		g_ptr_array_add(list->misses, (void *)cell);
	} else {
		list->passed++;
		if (cell->pass_mark > 0 &&
		    (!list->closest || share_of_mark(cell) < share_of_mark(list->closest)))
			list->closest = cell;
	}
}

static void miss_rows(const void *source, struct row *row)
{
	const struct pair_list *list = source;

	for_each_item(const struct measurement, list->misses, miss) {
		g_autofree char *from =
			g_strconcat(endpoint_at(list->probing, miss->from)->name,
				    list->is_blamed[miss->from] ? " (blamed)" : "", NULL);
		g_autofree char *to =
			g_strconcat(endpoint_at(list->probing, miss->to)->name,
				    list->is_blamed[miss->to] ? " (blamed)" : "", NULL);

		put_text(row, from);
		put_text(row, to);
		put_label(row, has_figure(miss) ? figure_with_unit(miss->test, miss->figure)
						: (struct label){ "failed" });
		put_figure(row, miss->test, miss->pass_mark);
		row_end(row);
	}
}

static const struct table misses_table = { "misses", "from,to,result,pass mark", miss_rows };

static void append_closest(GString *line, const struct pair_list *list)
{
	const struct measurement *closest = list->closest;

	g_string_append_printf(line, " Closest to its pass mark of %s is %s to %s, with %s.",
			       figure_with_unit(closest->test, closest->pass_mark).text,
			       endpoint_at(list->probing, closest->from)->name,
			       endpoint_at(list->probing, closest->to)->name,
			       figure_with_unit(closest->test, closest->figure).text);
}

static void append_outcome(GString *text, const struct pair_list *list,
			   const struct pair_matrix *matrix, unsigned width)
{
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%s of %s: %s pair%s passed", test_kinds[matrix->test].name,
			size_label(matrix->bytes).text, count_label(list->passed).text,
			plural_s(list->passed));
	if (list->shared)
		g_string_append_printf(line, ", %s ran only on a shared link",
				       count_label(list->shared).text);
	g_string_append_printf(line, ", and %s missed.",
			       list->misses->len ? count_label(list->misses->len).text : "none");
	if (!list->misses->len && list->closest)
		append_closest(line, list);
	g_string_append_c(text, '\n');
	append_wrapped(text, line->str, 0, 2, width);
}

void append_pair_list(GString *text, const struct probing *probing, const GArray *matrices,
		      const bool *is_blamed, struct text_style style)
{
	g_autoptr(GPtrArray) misses = g_ptr_array_new();
	struct pair_list list = { probing, is_blamed, .misses = misses };

	for (guint i = 0; i < matrices->len; i++)
		for_each_cell(pair_matrix_at(matrices, i), cell)
			add_cell(&list, cell);
	append_outcome(text, &list, pair_matrix_at(matrices, 0), style.width);

	guint count = misses->len;

	g_ptr_array_sort(misses, compare_misses);
	if (style.height && count > MOST_MISSES_ON_SCREEN)
		g_ptr_array_set_size(misses, MOST_MISSES_ON_SCREEN);
	if (count)
		append_table(text, &misses_table, &list, misses_table.columns);
	if (count > misses->len)
		g_string_append_printf(text,
				       "These are the worst; measurements.csv has the other %s.\n",
				       count_label(count - misses->len).text);
}
