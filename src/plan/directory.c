#include "plan/directory.h"

#include "fabric/names.h"
#include "fabric/planes.h"

#include <string.h>

struct directory {
	GHashTable *by_guid, *by_name, *by_system;
};

static uint32_t find(GHashTable *index, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(index, key)) - 1;
}

/* Takes ownership of the key, if the index does. */
static void enter(GHashTable *index, void *key, uint32_t node)
{
	uint32_t earlier = find(index, key);

	g_hash_table_insert(
		index, key,
		GUINT_TO_POINTER((earlier == NONE || earlier == node ? node : SEVERAL) + 1));
}

/* "node01.example.org mlx5_0" as "node01 mlx5_0"; NULL if it has no domain. Free it. */
static char *without_domain(const char *name)
{
	size_t host = strcspn(name, " /.");

	return name[host] == '.' ? g_strdup_printf("%.*s%s", (int)host, name,
						   name + host + strcspn(name + host, " /"))
				 : NULL;
}

/* What a name that has lost its domain is entered under. No name's own key has a blank. */
static char *short_key(const char *name, const char *part)
{
	g_autofree char *key = plan_name_key(name, part);

	return g_strconcat(key, " ", NULL);
}

static void enter_name(GHashTable *index, const char *name, uint32_t node)
{
	g_autofree char *bare = without_domain(name);

	enter(index, plan_name_key(name, NULL), node);
	if (bare)
		enter(index, short_key(bare, NULL), node);
}

/* One side may leave out the domain, but "row1.leaf1" is not "row1.leaf2". */
static uint32_t find_name(GHashTable *index, const char *system, const char *part)
{
	g_autofree char *key = plan_name_key(system, part);
	uint32_t node = find(index, key);

	if (node != NONE)
		return node;

	g_autofree char *bare = without_domain(system);
	g_autofree char *other = bare ? plan_name_key(bare, part) : short_key(system, part);

	return find(index, other);
}

char *plan_host_key(const char *name)
{
	g_autofree char *host = g_strndup(name, strcspn(name, " /."));

	return plan_name_key(host, NULL);
}

struct directory *directory_new(const struct fabric *fabric)
{
	struct directory *directory = g_new(struct directory, 1);

	directory->by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);
	directory->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	directory->by_system = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for_each_node(fabric, index) {
		struct node *node = node_at(fabric, index);
		g_auto(GStrv) aliases = node_aliases(node);

		enter(directory->by_guid, &node->guid, lead_chip(fabric, index));
		for (unsigned i = 0; aliases[i]; i++) {
			if (is_factory_description(i < NODE_OWN_ALIASES ? aliases[i] : node->name))
				continue;
			enter_name(i < NODE_OWN_ALIASES ? directory->by_name : directory->by_system,
				   aliases[i], lead_chip(fabric, index));
		}
	}
	/* Some sources know only port GUIDs. Another node's own GUID wins over one. */
	for_each_port(fabric, port)
		if (port_at(fabric, port)->guid &&
		    find(directory->by_guid, &port_at(fabric, port)->guid) == NONE)
			enter(directory->by_guid, &port_at(fabric, port)->guid,
			      lead_chip(fabric, port_at(fabric, port)->node));
	return directory;
}

void directory_free(struct directory *directory)
{
	g_hash_table_unref(directory->by_guid);
	g_hash_table_unref(directory->by_name);
	g_hash_table_unref(directory->by_system);
	g_free(directory);
}

uint32_t directory_find_guid(const struct directory *directory, uint64_t guid)
{
	return guid ? find(directory->by_guid, &guid) : NONE;
}

bool directory_has_system(const struct directory *directory, const char *system)
{
	return find_name(directory->by_system, system, NULL) != NONE;
}

bool is_generic_part(const char *part)
{
	return !part ||
	       (g_ascii_toupper(*part) == 'U' && g_ascii_isdigit(part[1]) && !strchr(part, '/'));
}

uint32_t directory_find_system(const struct directory *directory, const struct plan_end *end)
{
	return strchr(end->system, ' ') ? NONE : find_name(directory->by_system, end->system, NULL);
}

uint32_t directory_find_name(const struct directory *directory, const struct plan_end *end)
{
	if (!end->system || end->is_unnamed)
		return NONE;

	GHashTable *names = directory->by_name;
	uint32_t node = find_name(names, end->system, end->part);

	/* A director's board with one chip: "L01" for "L01/U1". */
	if (node == NONE && !is_generic_part(end->part))
		return find_name(names, end->system, label_printf("%s/U1", end->part).text);
	if (node == NONE && end->part)
		node = find_name(names, end->system, label_printf("HCA-%s", end->part + 1).text);
	if (node != NONE || (end->part && g_ascii_strcasecmp(end->part, "U1")))
		return node;
	node = find_name(names, end->system, NULL);
	return node != NONE ? node : directory_find_system(directory, end);
}
