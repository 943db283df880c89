#include "problem/selector.h"

#include "base/host_list.h"
#include "fabric/hosts.h"
#include "fabric/planes.h"

#include <string.h>

struct selector {
	char *text;
	char *node; /* what is before the last colon, or NULL */
	const char *port; /* a number or a label on the panel, in `text` */
	GHashTable *hosts; /* by host_key() */
};

struct selector *selector_new(const char *text)
{
	struct selector selector = { g_strstrip(g_strdup(text)),
				     .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
								    NULL) };
	const char *colon = strrchr(selector.text, ':');
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	if (colon) {
		selector.node = g_strndup(selector.text, colon - selector.text);
		selector.port = colon + 1;
	}
	/* "gpu07 mlx5_5" is one adapter, and no list of two hosts. */
	if (!strchr(selector.text, ' ') && host_list_expand(selector.text, names, NULL))
		for_each_item(char, names, name)
			g_hash_table_add(selector.hosts, host_key(name));
	return g_memdup2(&selector, sizeof(selector));
}

void selector_free(struct selector *selector)
{
	g_free(selector->text);
	g_free(selector->node);
	g_hash_table_unref(selector->hosts);
	g_free(selector);
}

static bool names_node(const char *text, const struct end *end)
{
	g_autofree char *with_blank = g_strdelimit(g_strdup(text), "/", ' ');
	g_autofree char *argument = g_strndup(end->argument, strcspn(end->argument, ":"));
	/* An XDR switch's name covers the chips of all planes: "leaf1" is also "leaf1/U3". */
	g_autofree char *whole = g_strndup(
		end->name, plane_in_description(end->description) ? strcspn(end->name, "/") : 0);
	const char *names[] = { end->name, end->description, argument, whole };
	guint64 guid;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (*text && (!g_ascii_strcasecmp(text, names[i]) ||
			      !g_ascii_strcasecmp(with_blank, names[i])))
			return true;
	return g_str_has_prefix(text, "0x") &&
	       g_ascii_string_to_unsigned(text + 2, 16, 1, UINT64_MAX, &guid, NULL) &&
	       guid == end->guid;
}

static bool names_end(const struct selector *selector, const struct end *end)
{
	/* A leaf's port lists the host that it leads to, and a whole leaf all of them. */
	g_autofree char *host = end->hosts ? host_name_in(end->name) : NULL;
	g_autofree char *key = host && g_str_equal(host, end->hosts) ? host_key(host) : NULL;

	if (names_node(selector->text, end) || (key && g_hash_table_contains(selector->hosts, key)))
		return true;
	return selector->node && names_node(selector->node, end) &&
	       (g_str_equal(selector->port, label_printf("%u", end->number).text) ||
		(strpbrk(selector->port, "/p") && !g_strcmp0(selector->port, end->cage)));
}

bool selector_names_problem(const struct selector *selector, const struct problem *problem)
{
	const struct finding *finding = problem->finding;
	/* What only a plan knows of is at none of the ends. */
	const char *planned = finding->check == &checks[CHECK_PLAN_MISSING]
				      ? finding_find_text(finding, "expected")
				      : NULL;
	g_autofree char *host = planned ? host_name_in(planned) : NULL;
	struct end absent = end_named(planned ?: "", 0, 0);

	absent.hosts = host;
	if (planned && names_end(selector, &absent))
		return true;
	for (guint i = 0; i < finding->ends->len; i++)
		if (names_end(selector, finding_end_at(finding, i)))
			return true;
	return !g_ascii_strcasecmp(selector->text, id_label(problem->report_id).text) ||
	       !g_ascii_strcasecmp(selector->text, finding_id_label(finding).text);
}

bool selector_names_link(const struct selector *selector, const struct missing_link *link)
{
	return names_end(selector, &link->ends[0]) || names_end(selector, &link->ends[1]);
}

static char *key_of(uint64_t guid, unsigned number, const char *name)
{
	return guid ? g_strdup_printf("%s:%u", guid_label(guid).text, number) : g_strdup(name);
}

static void index_under(GHashTable *index, char *key, struct missing_link *link)
{
	GPtrArray *links = g_hash_table_lookup(index, key);

	if (links)
		g_free(key);
	else
		g_hash_table_insert(index, key, links = g_ptr_array_new());
	g_ptr_array_add(links, link);
}

GHashTable *index_missing_links(const struct inventory *inventory)
{
	GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_ptr_array_unref);

	for_each_missing_link(inventory, link)
		for (int side = 0; side < 2; side++) {
			const struct end *end = &link->ends[side];

			index_under(index, key_of(end->guid, end->number, end->name), link);
			index_under(index, key_of(end->guid, 0, end->name), link);
			if (end->hosts)
				index_under(index, g_strdup(end->hosts), link);
		}
	return index;
}

GPtrArray *links_missed_by(const struct problem *problem, GHashTable *index)
{
	const struct finding *finding = problem->finding;
	bool misses_links =
		finding_reads_inventory(finding) || finding->check == &checks[CHECK_PLAN_MISSING];
	GPtrArray *missed = g_ptr_array_new();

	for (guint i = 0; misses_links && i < finding->ends->len; i++) {
		const struct end *end = finding_end_at(finding, i);
		g_autofree char *key = key_of(end->guid, end->number, end->name);
		GPtrArray *links = g_hash_table_lookup(index, key);

		if (links)
			g_ptr_array_extend(missed, links, NULL, NULL);
	}
	return missed;
}
