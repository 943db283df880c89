#include "run/stored_ports.h"

#include "base/error.h"
#include "base/host_list.h"
#include "fabric/hosts.h"
#include "fabric/joined.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "store/history.h"

#include <string.h>

/* A walk through the stored snapshots, from the newest to the oldest. */
struct search {
	struct stored_ports *ports;
	const char *text;
	GPtrArray *names; /* if the text is a list; otherwise empty */
	GHashTable
		*found_in; /* by key_of() each of those: the `snapshot` that first had it, or 0 */
	GHashTable *newer_guids; /* of all nodes in the snapshots before this one */
	guint snapshot; /* counts from 1 */
	GError *error; /* what was wrong with the text in the newest snapshot */
};

static void add_on_one_node(struct stored_ports *ports, const struct fabric *from,
			    struct selection selection)
{
	const struct node *node = node_at(from, selection.node);
	uint32_t copy = fabric_add_node(ports->fabric, node->type, node->guid, node->port_count);

	node_at(ports->fabric, copy)->name =
		g_string_chunk_insert(ports->fabric->strings, node->name);
	for (unsigned number = 0; number <= node->port_count; number++) {
		bool is_selected =
			selection.port == NONE ||
			lead_plane(from, selection.port) ==
				lead_plane(from, port_index(from, selection.node, number));

		g_array_append_val(ports->selected, is_selected);
	}
}

/* An XDR switch, or a port of it, is on each of its chips. */
static void add_selection(struct stored_ports *ports, const struct fabric *from,
			  struct selection selection)
{
	const struct node *node = node_at(from, selection.node);

	if (!node->plane || is_later_chip(from, selection.node)) {
		add_on_one_node(ports, from, selection);
		return;
	}
	for (unsigned i = 0; i < node->plane_count; i++)
		if (node->chips[i] != NONE)
			add_on_one_node(ports, from,
					(struct selection){ node->chips[i], selection.port });
}

/* Such an adapter has been taken already, or it has moved to another host. */
static bool is_in_newer_snapshot(const struct search *search, const struct node *node)
{
	return g_hash_table_contains(search->newer_guids, &node->guid);
}

/* The same for "gpu07.example mlx5_3" and "GPU07/mlx5_3". Free it. */
static char *key_of(const char *name)
{
	g_autofree char *host = g_strndup(name, strcspn(name, " /"));
	g_autofree char *key = host_key(host);
	g_autofree char *device = g_ascii_strdown(device_name_in(name), -1);

	return g_strconcat(key, "/", device, NULL);
}

/* Also notes which of the list's names have been found. */
static bool is_listed(struct search *search, const struct node *node)
{
	g_auto(GStrv) aliases = node_aliases(node);
	bool is_wanted = false;

	for (char **alias = aliases; *alias; alias++) {
		g_autofree char *key = key_of(*alias);
		guint *found_in = g_hash_table_lookup(search->found_in, key);

		if (!found_in)
			continue;
		if (!*found_in)
			*found_in = search->snapshot;
		is_wanted |= *found_in == search->snapshot || !is_in_newer_snapshot(search, node);
	}
	return is_wanted;
}

/* Returns whether the search is over. Only a host may have more to it in older snapshots. */
static bool search_snapshot(struct search *search, const struct fabric *fabric)
{
	g_autoptr(GArray) selections = g_array_new(false, false, sizeof(struct selection));
	bool is_first = !search->ports->fabric->nodes->len, is_host = false;

	/* Descriptions may hold commas and brackets, so the whole text is tried first. */
	if (!fabric_select(fabric, search->text, selections,
			   search->error ? NULL : &search->error)) {
		for (uint32_t node = 0; search->names->len && node < fabric->nodes->len; node++)
			if (is_listed(search, node_at(fabric, node)))
				add_selection(search->ports, fabric,
					      (struct selection){ node, NONE });
		return false;
	}
	g_ptr_array_set_size(search->names, 0);
	for (guint i = 0; i < selections->len; i++) {
		struct selection selection = g_array_index(selections, struct selection, i);
		const struct node *node = node_at(fabric, selection.node);

		is_host |= text_names_host_of(search->text, node);
		if (is_first || !is_in_newer_snapshot(search, node))
			add_selection(search->ports, fabric, selection);
	}
	return !is_host;
}

static bool search_history(struct search *search, struct store *store, GHashTable *name_map,
			   GError **error)
{
	g_autoptr(GArray) scans = store_list_last_sightings(store);

	if (!store_check(store, error))
		return false;
	for (guint i = 0; i < scans->len; i++) {
		g_autoptr(Fabric) fabric =
			store_load_baseline(store, g_array_index(scans, int64_t, i), error);

		if (!fabric)
			return false;
		fabric_name_nodes(fabric, name_map);
		search->snapshot = i + 1;
		if (search_snapshot(search, fabric))
			break;
		for_each_node(fabric, node)
			g_hash_table_add(search->newer_guids,
					 g_memdup2(&node_at(fabric, node)->guid, sizeof(uint64_t)));
	}
	return true;
}

/* A text that is not a valid list may still be a node's description, so the search goes on. */
static void expand_list(struct search *search)
{
	if (!strpbrk(search->text, "[],"))
		return;
	if (!host_list_expand(search->text, search->names, &search->error)) {
		g_prefix_error(&search->error, "'%s': ", search->text);
		g_ptr_array_set_size(search->names, 0);
	}
	for (guint i = 0; i < search->names->len; i++)
		g_hash_table_insert(search->found_in, key_of(search->names->pdata[i]),
				    g_new0(guint, 1));
}

/* Says what the text names that no snapshot has, and fails if nothing was found. */
static bool report_unknown(const struct search *search, GError **error)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	bool has_any = search->ports->fabric->nodes->len;

	if (!has_any && !search->error)
		return fail(error, "the history has no scan of a fabric");
	for (guint i = 0; i < search->names->len; i++) {
		g_autofree char *key = key_of(search->names->pdata[i]);

		if (!*(guint *)g_hash_table_lookup(search->found_in, key))
			g_ptr_array_add(unknown, search->names->pdata[i]);
	}
	if (!unknown->len)
		return has_any || fail(error, "%s", search->error->message);

	g_autofree char *list = host_list_compress(unknown);

	if (!has_any)
		return fail(error, "no stored scan has %s", list);
	g_message("no stored scan has %s", list);
	return true;
}

bool stored_ports_find(struct stored_ports *ports, struct store *store, GHashTable *name_map,
		       const char *text, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) found_in =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autoptr(GHashTable) newer_guids =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct search search = { ports, text, names, found_in, newer_guids, 0, NULL };

	*ports = (struct stored_ports){ fabric_new(), g_array_new(false, false, sizeof(bool)) };
	expand_list(&search);

	bool is_found =
		search_history(&search, store, name_map, error) && report_unknown(&search, error);

	g_clear_error(&search.error);
	return is_found;
}

void stored_ports_clear(struct stored_ports *ports)
{
	g_clear_pointer(&ports->fabric, fabric_free);
	g_clear_pointer(&ports->selected, g_array_unref);
}
