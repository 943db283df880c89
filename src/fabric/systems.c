#include "fabric/systems.h"

#include "fabric/names.h"

#include <inttypes.h>
#include <string.h>

char *system_name_clean(char *name)
{
	for (char *c = name; *c; c++)
		if (!g_ascii_isalnum(*c) && !strchr("-_.+", *c) && !(*c & 0x80))
			*c = '_';
	return name;
}

static const char *keep(GStringChunk *strings, const char *text, size_t length)
{
	g_autofree char *copy = system_name_clean(g_strndup(text, length));

	return g_string_chunk_insert_const(strings, copy);
}

static const char *keep_label(GStringChunk *strings, struct label label)
{
	return g_string_chunk_insert_const(strings, label.text);
}

static struct system_name name_by_guid(const struct node *node, GStringChunk *strings)
{
	uint64_t system = node->system_guid ? node->system_guid : node->guid;

	return (struct system_name){
		.system = keep_label(strings, label_printf("S%016" PRIx64, system)),
		.type = keep_label(strings, label_printf("SYS%016" PRIx64, system)),
		.part = keep_label(strings, label_printf("N%016" PRIx64, node->guid)),
	};
}

static struct system_name name_switch(const struct node *node, GStringChunk *strings)
{
	struct switch_description parts;
	struct system_name name = {
		.system = keep(strings, node->name, strlen(node->name)),
		.type = keep_label(strings,
				   label_printf("%s_%u", node->type == NODE_SWITCH ? "SW" : "RTR",
						node->port_count)),
		.part = "U1",
	};

	if (!parse_switch_description(node->description, &parts))
		return name;
	name.type = keep(strings, parts.model, strlen(parts.model));
	if (strcmp(parts.board, "U1") != 0 && g_str_has_suffix(node->name, parts.board) &&
	    strlen(node->name) > strlen(parts.board) + 1) {
		name.system =
			keep(strings, node->name, strlen(node->name) - strlen(parts.board) - 1);
		name.part = g_string_chunk_insert_const(
			strings,
			g_strcanon(parts.board, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/", '_'));
	}
	return name;
}

static struct system_name name_adapter(const struct node *node, GStringChunk *strings)
{
	const char *blank = strrchr(node->name, ' '), *device = blank ? blank + 1 : "HCA-1";
	size_t host_length = blank ? (size_t)(blank - node->name) : strlen(node->name);
	bool is_numbered = g_str_has_prefix(device, "HCA-") && device[4];
	const char *number = is_numbered ? device + 4 : device;
	g_autofree char *type = g_strconcat("HCA_", number, NULL);
	g_autofree char *part = g_strconcat(is_numbered ? "U" : "", number, NULL);

	return (struct system_name){ keep(strings, node->name, host_length),
				     keep(strings, type, strlen(type)),
				     keep(strings, part, strlen(part)) };
}

static char *full_name(const struct system_name *name)
{
	g_autofree char *joined = g_strconcat(name->system, "/", name->part, NULL);

	return g_ascii_strdown(joined, -1);
}

struct system_name *fabric_system_names(const struct fabric *fabric, GStringChunk *strings)
{
	struct system_name *names = g_new0(struct system_name, fabric->nodes->len + 1);
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);

	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		if (node->name_is_shared ||
		    (!*node->description && g_str_has_prefix(node->name, "0x"))) {
			names[index] = name_by_guid(node, strings);
			continue;
		}
		names[index] = node->type == NODE_ADAPTER ? name_adapter(node, strings)
							  : name_switch(node, strings);
		if (!g_hash_table_add(taken, full_name(&names[index])))
			names[index] = name_by_guid(node, strings);
	}
	/* Equal texts are one pointer, and a host's highest adapter comes last. */
	for_each_node(fabric, index)
		g_hash_table_insert(types, (char *)names[index].system, (char *)names[index].type);
	for_each_node(fabric, index)
		names[index].type = g_hash_table_lookup(types, names[index].system);
	return names;
}
