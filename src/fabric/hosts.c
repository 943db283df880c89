#include "fabric/hosts.h"

#include "base/host_list.h"
#include "fabric/names.h"
#include "fabric/planes.h"

#include <string.h>

static bool is_guid(const char *name)
{
	return g_str_has_prefix(name, "0x") && strlen(name) == strlen(guid_label(0).text);
}

char *host_name_in(const char *adapter_name)
{
	size_t length = strspn(adapter_name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.");
	g_autofree char *name = g_strndup(adapter_name, length);

	/* To Slurm, "ALL" is every node. */
	if (!g_ascii_isalnum(*name) || !strchr(" /", adapter_name[length]) ||
	    is_factory_description(adapter_name) || is_guid(name) ||
	    g_str_has_prefix(name, "localhost") || !g_ascii_strcasecmp(name, "all"))
		return NULL;
	return g_steal_pointer(&name);
}

char *plain_host_name(const struct node *node)
{
	return node->type == NODE_ADAPTER ? host_name_in(node->name) : NULL;
}

const char *device_name_in(const char *adapter_name)
{
	const char *rest = adapter_name + strcspn(adapter_name, " /");

	return rest + strspn(rest, " /");
}

static void host_free(void *data)
{
	struct host *host = data;

	g_free(host->name);
	g_array_unref(host->ports);
	g_free(host);
}

/* Takes the name. */
static struct host *host_for(struct hosts *hosts, char *name)
{
	struct host *host = hosts_find(hosts, name);

	if (host) {
		g_free(name);
		return host;
	}
	host = g_new(struct host, 1);
	*host = (struct host){ name, g_array_new(false, false, sizeof(uint32_t)) };
	g_ptr_array_add(hosts->all, host);
	g_hash_table_insert(hosts->by_key, host_key(name), host);
	return host;
}

struct hosts *hosts_new(const struct fabric *fabric)
{
	struct hosts *hosts = g_new(struct hosts, 1);

	*hosts = (struct hosts){ g_ptr_array_new_with_free_func(host_free),
				 g_new0(struct host *, fabric->nodes->len + 1),
				 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	for_each_node(fabric, node) {
		char *name = plain_host_name(node_at(fabric, node));

		if (!name)
			continue;
		hosts->of_node[node] = host_for(hosts, name);
		for_each_port_of(fabric, node, port)
			if (linked_plane(fabric, port) == port)
				g_array_append_val(hosts->of_node[node]->ports, port);
	}
	return hosts;
}

void hosts_free(struct hosts *hosts)
{
	g_ptr_array_unref(hosts->all);
	g_free(hosts->of_node);
	g_hash_table_unref(hosts->by_key);
	g_free(hosts);
}

struct host *hosts_find(const struct hosts *hosts, const char *name)
{
	g_autofree char *key = name ? host_key(name) : NULL;

	return key ? g_hash_table_lookup(hosts->by_key, key) : NULL;
}
