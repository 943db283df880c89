#include "report/probe_text.h"

#include "base/wrap.h"

#include <math.h>
#include <stdlib.h>

enum {
	MOST_PLANNED_ON_SCREEN = 40
};

/* The first tries of one test at one size. */
struct digest {
	struct measurement sample;
	GArray *figures, *usable;
	float worst, p99_us;
};

static int compare_floats(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

static void digest_clear(void *element)
{
	g_array_unref(((struct digest *)element)->figures);
	g_array_unref(((struct digest *)element)->usable);
}

static struct digest *digest_for(GArray *digests, const struct measurement *measurement)
{
	for (guint i = digests->len; i--;) {
		struct digest *digest = &g_array_index(digests, struct digest, i);

		if (digest->sample.test == measurement->test &&
		    digest->sample.bytes == measurement->bytes)
			return digest;
	}

	struct digest digest = { *measurement, g_array_new(false, false, sizeof(float)),
				 g_array_new(false, false, sizeof(float)), measurement->worst, 0 };

	g_array_append_val(digests, digest);
	return &g_array_index(digests, struct digest, digests->len - 1);
}

static GArray *digest_all(const struct probing *probing, bool of_latency)
{
	GArray *digests = g_array_new(false, false, sizeof(struct digest));

	g_array_set_clear_func(digests, digest_clear);
	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);

		if (!has_figure(measurement) || measurement->is_retest ||
		    is_latency_test(measurement->test) != of_latency)
			continue;

		struct digest *digest = digest_for(digests, measurement);

		g_array_append_val(digest->figures, measurement->figure);
		g_array_append_val(digest->usable, measurement->usable_gbps);
		digest->worst = (of_latency ? fmaxf : fminf)(digest->worst, measurement->worst);
		digest->p99_us = fmaxf(digest->p99_us, measurement->p99_us);
	}
	return digests;
}

/* Sorts them. */
static double median_of(GArray *figures)
{
	g_array_sort(figures, compare_floats);
	return ((double)g_array_index(figures, float, figures->len / 2) +
		g_array_index(figures, float, (figures->len - 1) / 2)) /
	       2;
}

static void put_figure(struct row *row, const struct digest *digest, double figure)
{
	put_label(row, figure > 0 ? figure_with_unit(digest->sample.test, figure)
				  : (struct label){ "" });
}

static void digest_rows(const void *source, struct row *row)
{
	const GArray *digests = source;

	for (guint i = 0; i < digests->len; i++) {
		const struct digest *digest = &g_array_index(digests, struct digest, i);
		bool is_latency = is_latency_test(digest->sample.test);
		double median = median_of(digest->figures), megabytes = median * 1000 / 8;

		put_text(row, test_kinds[digest->sample.test].name);
		put_label(row, size_label(digest->sample.bytes));
		put_figure(row, digest, median);
		if (!is_latency)
			put_label(row, label_printf("%s MB/s",
						    megabytes < 1000
							    ? figure_label(megabytes).text
							    : count_label(lround(megabytes)).text));
		put_figure(row, digest,
			   g_array_index(digest->figures, float,
					 is_latency ? digest->figures->len - 1 : 0));
		if (is_latency)
			put_figure(row, digest, digest->p99_us);
		put_figure(row, digest, digest->worst);
		if (!is_latency)
			put_figure(row, digest, median_of(digest->usable));
		row_end(row);
	}
}

static const struct table digest_tables[] = {
	{ "bandwidth", "test,size,median,in bytes,slowest pair,worst interval,usable",
	  digest_rows },
	{ "latency", "test,size,median,slowest pair,highest p99,worst", digest_rows },
};

void append_table(GString *text, const struct table *table, const void *source, const char *columns)
{
	char *lines = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&lines, &length);

	table_write_lines(out, table, source, columns);
	fclose(out);
	g_string_append_printf(text, "\n%s", lines);
	free(lines);
}

static char *describe_run(const struct probing *probing)
{
	GString *line = g_string_new(NULL);
	unsigned retests = 0, without_hops = 0, without_rate = 0, both_ways = 0;

	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);
		bool counts = has_figure(measurement) && !measurement->is_retest;

		retests += measurement->is_retest;
		both_ways += measurement->both_ways;
		without_hops += counts && !measurement->hops && probing->endpoints->len > 2 &&
				!probing->is_of_links;
		without_rate +=
			counts && !is_latency_test(measurement->test) && !measurement->usable_gbps;
	}
	g_string_printf(line, "%s: %s test%s", probing->is_plan ? "Planned, and not run" : "Probed",
			count_label(probing->measurements->len).text,
			plural_s(probing->measurements->len));
	if (retests)
		g_string_append_printf(line, " (%s on suspicion)", count_label(retests).text);
	g_string_append_printf(line, " in %s round%s, pattern '%s'",
			       count_label(probing->rounds).text, plural_s(probing->rounds),
			       probing->pattern);
	if (probing->rails > 1)
		g_string_append_printf(line, ", %u rails", probing->rails);

	g_string_append_c(line, '.');
	if (both_ways)
		g_string_append(line, " Both ways ran at once; each figure is of one direction.");
	if (without_rate)
		g_string_append(
			line,
			" No usable rate is known, so only pairs are compared: give --expect.");
	if (probing->unjudged)
		g_string_append_printf(line, " %s test%s no pass mark, as too few pairs are alike.",
				       count_label(probing->unjudged).text,
				       probing->unjudged == 1 ? " has" : "s have");
	if (without_hops)
		g_string_append(
			line,
			" Near and far pairs are compared alike, as no stored scan has them.");
	return g_string_free(line, false);
}

void append_probe_summary(GString *text, const struct run *run, struct text_style style)
{
	g_autofree char *summary = describe_run(run->probing);

	append_wrapped(text, summary, 0, 2, style.width);
	if (run->probing->is_of_links || run->probing->links->len)
		append_probed_links(text, run, style);
	if (run->probing->is_plan && style.height &&
	    run->probing->measurements->len > MOST_PLANNED_ON_SCREEN)
		g_string_append(text, "--all or --format csv lists the tests.\n");
	else if (run->probing->is_plan && run->probing->measurements->len)
		append_table(text, &measurements_table, run, "round,from,to,test,bytes,hops");
	for (int of_latency = 0;
	     of_latency < 2 && (!run->probing->is_of_links || run->kind == RUN_PROBE);
	     of_latency++) {
		g_autoptr(GArray) digests = digest_all(run->probing, of_latency);
		const struct table *table = &digest_tables[of_latency];

		if (digests->len)
			append_table(text, table, digests, table->columns);
	}
}
