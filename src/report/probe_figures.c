#include "report/probe_figures.h"

#include <math.h>

/* A summary while its figures are being gathered. */
struct figure_group {
	struct figure_summary summary;
	GArray *figures, *usable;
};

static void group_clear(void *element)
{
	g_array_unref(((struct figure_group *)element)->figures);
	g_array_unref(((struct figure_group *)element)->usable);
}

static struct figure_group *group_for(GArray *groups, const struct measurement *measurement)
{
	for (guint i = groups->len; i--;) {
		struct figure_group *group = &g_array_index(groups, struct figure_group, i);

		if (group->summary.test == measurement->test &&
		    group->summary.bytes == measurement->bytes &&
		    group->summary.uses_all_rails == measurement->uses_all_rails)
			return group;
	}

	struct figure_group group = {
		{ measurement->test, measurement->bytes, measurement->uses_all_rails,
		  .worst = measurement->worst },
		g_array_new(false, false, sizeof(float)),
		g_array_new(false, false, sizeof(float)),
	};

	g_array_append_val(groups, group);
	return &g_array_index(groups, struct figure_group, groups->len - 1);
}

static void group_add(struct figure_group *group, const struct measurement *measurement)
{
	struct figure_summary *summary = &group->summary;

	g_array_append_val(group->figures, measurement->figure);
	g_array_append_val(group->usable, measurement->usable_gbps);
	summary->worst = (is_latency_test(summary->test) ? fmaxf : fminf)(summary->worst,
									  measurement->worst);
	summary->p99_us = fmaxf(summary->p99_us, measurement->p99_us);
}

static int compare_figures(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

/* Sorts them. */
static float median_of(GArray *figures)
{
	g_array_sort(figures, compare_figures);
	return (g_array_index(figures, float, figures->len / 2) +
		g_array_index(figures, float, (figures->len - 1) / 2)) /
	       2;
}

static struct figure_summary summary_of(const struct figure_group *group)
{
	struct figure_summary summary = group->summary;

	summary.median = median_of(group->figures);
	summary.lowest = g_array_index(group->figures, float, 0);
	summary.highest = g_array_index(group->figures, float, group->figures->len - 1);
	summary.usable_gbps = median_of(group->usable);
	return summary;
}

GArray *summarize_figures(const struct probing *probing)
{
	g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct figure_group));
	GArray *summaries = g_array_new(false, false, sizeof(struct figure_summary));

	g_array_set_clear_func(groups, group_clear);
	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);

		if (has_figure(measurement) && !measurement->is_retest && !measurement->is_shared)
			group_add(group_for(groups, measurement), measurement);
	}
	g_array_set_size(summaries, groups->len);
	for (guint i = 0; i < groups->len; i++)
		*figure_summary_at(summaries, i) =
			summary_of(&g_array_index(groups, struct figure_group, i));
	return summaries;
}
