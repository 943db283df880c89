/* The history lists each plane that is missing, but a crew deals in cables and switches. */
#include "check/missing.h"

#include "fabric/names.h"
#include "fabric/planes.h"

#include <string.h>

/* "MF0;leaf1:Q3400_RA". Free it. */
static char *system_at(const struct end *end)
{
	return g_strndup(end->description, strcspn(end->description, "/"));
}

static bool is_inside_switch(const struct missing_link *link)
{
	g_autofree char *near = system_at(&link->ends[0]), *far = system_at(&link->ends[1]);

	/* Switches that still have their factory name all have the same one. */
	return link->ends[0].number > FRONT_PORTS && link->ends[0].guid != link->ends[1].guid &&
	       g_str_equal(near, far);
}

/* The same for each plane of a cable. Free it. */
static char *name_of_end(const struct end *end)
{
	g_autofree char *system = system_at(end);

	return plane_in_description(end->description)
		       ? g_strdup_printf("%s %u", system, end->number)
		       : g_strdup(guid_label(end->guid).text);
}

static bool is_lone_plane(const struct fabric *fabric, const struct missing_link *link)
{
	bool has_siblings = false;

	for (int side = 0; side < 2; side++) {
		uint32_t port = link->ends[side].port;

		has_siblings |= port != NONE && plane_of(fabric, port) &&
				linked_plane(fabric, port) != NONE;
	}
	return has_siblings;
}

/* Whether the list does without it: it is no whole cable, or not the first plane of one. */
static bool is_left_out(const struct run *run, const struct missing_link *link, GHashTable *firsts)
{
	const struct end *near = &link->ends[0];
	bool has_both_ends = near->port != NONE && link->ends[1].port != NONE;

	if (is_lone_plane(run->fabric, link))
		return !has_both_ends || !end_is_silent(run, near);
	if (!plane_in_description(near->description))
		return false;
	if (is_inside_switch(link))
		return !has_both_ends;

	g_autofree char *from = name_of_end(near), *to = name_of_end(&link->ends[1]);

	return !g_hash_table_add(firsts, g_strjoin("\n", from, to, NULL));
}

/* One that is retired comes first, as it was retired for the whole cable. */
static int compare_planes(const void *left, const void *right)
{
	const struct missing_link *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(b->is_retired, a->is_retired)
		       ?: COMPARE(plane_in_description(a->ends[0].description),
				  plane_in_description(b->ends[0].description));
}

void keep_whole_cables(const struct run *run, GPtrArray *links)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint kept = 0;

	g_ptr_array_sort(links, compare_planes);
	for_each_item(struct missing_link, links, link)
		if (!is_left_out(run, link, firsts))
			links->pdata[kept++] = link;
	g_ptr_array_set_size(links, (gint)kept);
}
