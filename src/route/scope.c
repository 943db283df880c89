#include "route/scope.h"

#include "base/host_list.h"
#include "fabric/joined.h"
#include "fabric/names.h"
#include "route/distance.h"
#include "route/shape.h"

#include <string.h>

struct job_scope *scope_new(const struct fabric *fabric, const GPtrArray *names)
{
	struct job_scope scope = { .hosts = g_new0(bool, fabric->nodes->len),
				   .ports = g_new0(bool, fabric->ports->len),
				   .absent = g_ptr_array_new_with_free_func(g_free) };
	GHashTable *wanted = scope.keys =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < names->len; i++)
		g_hash_table_add(wanted, host_key(names->pdata[i]));
	for_each_node(fabric, node) {
		g_auto(GStrv) aliases = node_aliases(node_at(fabric, node));

		for (char **alias = aliases; *alias && node_at(fabric, node)->type != NODE_SWITCH;
		     alias++) {
			g_autofree char *key = host_key(*alias);

			if (g_hash_table_contains(wanted, key)) {
				scope.hosts[node] = true;
				g_hash_table_add(found, g_steal_pointer(&key));
			}
		}
	}
	scope.host_count = g_hash_table_size(found);
	for (guint i = 0; i < names->len; i++)
		if (g_hash_table_add(found, host_key(names->pdata[i])))
			g_ptr_array_add(scope.absent, g_strdup(names->pdata[i]));
	return g_memdup2(&scope, sizeof(scope));
}

static void include(struct job_scope *scope, const struct fabric *fabric, uint32_t port)
{
	uint32_t peer = peer_of(fabric, port);

	scope->ports[port] = scope->ports[end_port_of(fabric, port)] = true;
	if (peer != NONE)
		scope->ports[peer] = scope->ports[end_port_of(fabric, peer)] = true;
}

/* Breadth first from one leaf, then back from the others along whatever gets nearer. */
static void include_shortest_ways(struct job_scope *scope, const struct fabric *fabric,
				  uint32_t root, const bool *is_leaf)
{
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
	g_autofree uint32_t *distances = switch_distances(fabric, root, order);
	g_autofree bool *is_on_a_way = g_memdup2(is_leaf, fabric->nodes->len);

	for (guint i = order->len; i--;) {
		uint32_t node = g_array_index(order, uint32_t, i);

		for_each_port_of(fabric, node, port) {
			uint32_t next = is_on_a_way[node] ? switch_behind(fabric, port) : NONE;

			if (next != NONE && distances[next] < distances[node]) {
				is_on_a_way[next] = true;
				include(scope, fabric, port);
			}
		}
	}
}

void scope_add_links(struct job_scope *scope, const struct fabric *fabric,
		     const struct route_survey *survey)
{
	g_autofree bool *is_leaf = g_new0(bool, fabric->nodes->len);
	const struct ways *ways = survey ? survey->ways : NULL;

	for_each_port(fabric, port) {
		bool is_host = scope->hosts[port_at(fabric, port)->node];

		if (is_host || (survey && survey->loads[port].paths) ||
		    (ways && ways->is_used[port]))
			include(scope, fabric, port);
		if (is_host && switch_behind(fabric, port) != NONE)
			is_leaf[switch_behind(fabric, port)] = true;
	}
	if (!survey || survey->unknown_paths ||
	    (ways ? ways->may_be_more : survey->unchecked_switches))
		for_each_node(fabric, node)
			if (is_leaf[node])
				include_shortest_ways(scope, fabric, node, is_leaf);
	mark_all_planes(fabric, scope->ports);
}

bool scope_names_host(const struct job_scope *scope, const char *host)
{
	g_autofree char *key = host_key(host);

	return g_hash_table_contains(scope->keys, key);
}

void scope_free(struct job_scope *scope)
{
	if (!scope)
		return;
	g_hash_table_unref(scope->keys);
	g_free(scope->hosts);
	g_free(scope->ports);
	g_ptr_array_unref(scope->absent);
	g_free(scope);
}
