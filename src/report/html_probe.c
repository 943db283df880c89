/* A probe's part of the data of report.html. */
#include "report/html_data.h"

#include <math.h>

enum {
	HOPS_IN_A_LEAF = 2,
	HOPS_IN_A_POD = 4,
	/* With two bits of status, a cell takes two bytes. */
	HIGHEST_LEVEL = 4095,
};

void pack_probed_links(struct pack *pack, const struct run *run)
{
	guint count = run->probing ? run->probing->links->len : 0;

	pack_number(pack, count);
	for (guint i = 0; i < count; i++) {
		const struct probed_link *link = probed_link_at(run->probing, i);

		pack_number(pack, link->port);
		pack_text(pack, link_status_name(link->status));
		pack_number(pack, lroundf(10 * link->gbps));
		pack_number(pack, lroundf(10 * link->usable_gbps));
	}
}

static uint32_t first_of_group(uint32_t *groups, uint32_t endpoint)
{
	while (groups[endpoint] != endpoint)
		endpoint = groups[endpoint] = groups[groups[endpoint]];
	return endpoint;
}

/* Joins the endpoints that were found to be no more than `hops` apart. */
static uint32_t *group_endpoints(const struct probing *probing, unsigned hops)
{
	uint32_t *groups = g_new0(uint32_t, probing->endpoints->len + 1);

	for_each_endpoint(probing, index)
		groups[index] = index;
	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);

		if (!measurement->hops || measurement->hops > hops)
			continue;

		uint32_t a = first_of_group(groups, measurement->from);
		uint32_t b = first_of_group(groups, measurement->to);

		groups[MAX(a, b)] = MIN(a, b);
	}
	return groups;
}

/* One test at one size on one rail. */
struct page_series {
	unsigned rail, test, bytes;
	unsigned rank; /* among those that want room for their matrix */
	GArray *members; /* indices of measurements */
	float lowest, median, highest;
};

static void series_clear(void *series)
{
	g_array_unref(((struct page_series *)series)->members);
}

static struct page_series *series_at(const GArray *all, guint index)
{
	return &g_array_index(all, struct page_series, index);
}

static struct page_series *series_for(GArray *all, unsigned rail,
				      const struct measurement *measurement)
{
	for (guint i = all->len; i--;)
		if (series_at(all, i)->rail == rail &&
		    series_at(all, i)->test == measurement->test &&
		    series_at(all, i)->bytes == measurement->bytes)
			return series_at(all, i);

	struct page_series series = { rail, measurement->test, measurement->bytes,
				      .members = g_array_new(false, false, sizeof(uint32_t)) };

	g_array_append_val(all, series);
	return series_at(all, all->len - 1);
}

/* Large messages tell most about bandwidth, and small ones about latency. */
static bool tells_more(const struct page_series *a, const struct page_series *b)
{
	if (a->bytes == b->bytes)
		return a->test < b->test;
	return is_latency_test(a->test) == (a->bytes < b->bytes);
}

static int compare_series(const void *left, const void *right)
{
	const struct page_series *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: COMPARE(a->rail, b->rail) ?: COMPARE(a->test, b->test);
}

static GArray *list_series(const struct probing *probing)
{
	GArray *all = g_array_new(false, false, sizeof(struct page_series));

	g_array_set_clear_func(all, series_clear);
	for_each_measurement(probing, index) {
		const struct measurement *measurement = measurement_at(probing, index);
		unsigned rail = endpoint_at(probing, measurement->from)->rail;

		if (measurement->status != MEASUREMENT_PLANNED &&
		    rail == endpoint_at(probing, measurement->to)->rail)
			g_array_append_val(series_for(all, rail, measurement)->members, index);
	}
	for (guint i = 0; i < all->len; i++)
		for (guint j = 0; j < all->len; j++) {
			struct page_series *own = series_at(all, i), *other = series_at(all, j);

			own->rank += own->rail == other->rail &&
				     is_latency_test(own->test) == is_latency_test(other->test) &&
				     tells_more(other, own);
		}
	g_array_sort(all, compare_series);
	return all;
}

static int compare_pairs(const void *left, const void *right, void *probing)
{
	const struct measurement *a = measurement_at(probing, *(const uint32_t *)left);
	const struct measurement *b = measurement_at(probing, *(const uint32_t *)right);

	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

/* Row by row. The sort is stable, so a pair's retest replaces its first try. */
static void keep_last_of_each_pair(const struct probing *probing, GArray *members)
{
	uint32_t *indices = (uint32_t *)members->data;
	guint kept = 0;

	g_array_sort_with_data(members, compare_pairs, (void *)probing);
	for (guint i = 0; i < members->len; i++)
		if (i + 1 == members->len ||
		    compare_pairs(&indices[i], &indices[i + 1], (void *)probing))
			indices[kept++] = indices[i];
	g_array_set_size(members, kept);
}

static const struct measurement *member_of(const struct probing *probing,
					   const struct page_series *series, guint index)
{
	return measurement_at(probing, g_array_index(series->members, uint32_t, index));
}

static int compare_figures(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

static void find_range(const struct probing *probing, struct page_series *series)
{
	g_autoptr(GArray) figures = g_array_new(false, false, sizeof(float));

	for (guint i = 0; i < series->members->len; i++)
		if (has_figure(member_of(probing, series, i)) &&
		    member_of(probing, series, i)->figure > 0)
			g_array_append_vals(figures, &member_of(probing, series, i)->figure, 1);
	if (!figures->len)
		return;
	g_array_sort(figures, compare_figures);
	series->lowest = g_array_index(figures, float, 0);
	series->median = g_array_index(figures, float, figures->len / 2);
	series->highest = g_array_index(figures, float, figures->len - 1);
}

/* On a logarithmic scale from the lowest figure, at 1, to the highest. 0 is nothing at all. */
static unsigned level_of(const struct page_series *series, const struct measurement *measurement)
{
	if (!has_figure(measurement) || !(measurement->figure > 0))
		return 0;
	if (series->highest == series->lowest)
		return 1;
	return 1 + lround((HIGHEST_LEVEL - 1) * log((double)measurement->figure / series->lowest) /
			  log((double)series->highest / series->lowest));
}

/* A cell is its level and status. Status 0 says instead how many cells to skip. */
static void pack_cells(struct pack *pack, const struct probing *probing,
		       const struct page_series *series)
{
	g_autofree uint32_t *seats = g_new0(uint32_t, probing->endpoints->len + 1);
	uint64_t size = 0, next = 0;

	for_each_endpoint(probing, index) {
		seats[index] = size;
		size += endpoint_at(probing, index)->rail == series->rail;
	}
	pack_number(pack, series->members->len);
	for (guint i = 0; i < series->members->len; i++) {
		const struct measurement *measurement = member_of(probing, series, i);
		uint64_t cell = seats[measurement->from] * size + seats[measurement->to];

		if (cell > next)
			pack_number(pack, (cell - next) << 2);
		pack_number(pack, level_of(series, measurement) << 2 | measurement->status);
		next = cell + 1;
	}
}

static void pack_series(struct pack *pack, const struct probing *probing,
			struct page_series *series)
{
	keep_last_of_each_pair(probing, series->members);
	find_range(probing, series);
	pack_number(pack, series->rail);
	pack_text(pack, test_kinds[series->test].name);
	pack_number(pack, test_kinds[series->test].lower_is_better);
	pack_number(pack, series->bytes);
	pack_text(pack, size_label(series->bytes).text);
	pack_real(pack, series->lowest);
	pack_real(pack, series->median);
	pack_real(pack, series->highest);

	guint before = pack->bytes->len;

	pack_cells(pack, probing, series);
	if (!pack_has_room(pack, 0)) {
		g_byte_array_set_size(pack->bytes, before);
		pack_number(pack, 0);
	}
}

void pack_pairs(struct pack *pack, const struct run *run)
{
	const struct probing *probing = run->probing;
	/* The flows of a probe of links share those links, so they say nothing about pairs. */
	bool has_pairs = probing && !probing->is_of_links;

	pack_number(pack, has_pairs);
	if (!has_pairs)
		return;

	g_autofree uint32_t *leaves = group_endpoints(probing, HOPS_IN_A_LEAF);
	g_autofree uint32_t *pods = group_endpoints(probing, HOPS_IN_A_POD);
	g_autoptr(GArray) all = list_series(probing);

	pack_number(pack, probing->endpoints->len);
	for_each_endpoint(probing, index) {
		pack_text(pack, endpoint_at(probing, index)->name);
		pack_number(pack, endpoint_at(probing, index)->rail);
		pack_number(pack, first_of_group(leaves, index));
		pack_number(pack, first_of_group(pods, index));
	}
	pack_number(pack, all->len);
	for (guint i = 0; i < all->len; i++)
		pack_series(pack, probing, series_at(all, i));
}
