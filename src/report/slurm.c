/* Slurm's topology.conf, for its topology/tree plugin. */
#include "report/report.h"

#include "fabric/hosts.h"
#include "fabric/joined.h"
#include "fabric/names.h"

#include <string.h>

struct slurm_writer {
	FILE *out;
	const struct fabric *fabric;
	const struct shape *shape;
	GHashTable *taken;
	GHashTable *homes; /* the switch port of each host name */
	const char **names; /* by node, of the switches that have a line */
};

/* Slurm reads brackets, commas and blanks as syntax, and names must differ. */
static const char *claim_name(const struct slurm_writer *writer, uint32_t node, const char *suffix)
{
	const struct node *at = node_at(writer->fabric, node);
	g_autofree char *base = at->name_is_shared
					? g_strdup_printf("sw%s", guid_label(at->guid).text + 2)
					: g_strdup(at->name);
	char *name = g_strcanon(g_strconcat(base, suffix, NULL),
				G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.", '_');

	while (g_hash_table_contains(writer->taken, name)) {
		g_autofree char *used = name;

		name = g_strdup_printf("%s_%u", used, node);
	}
	g_hash_table_add(writer->taken, name);
	return name;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void write_line(const struct slurm_writer *writer, const char *name, const char *key,
		       GPtrArray *members)
{
	g_ptr_array_sort(members, compare_names);
	fprintf(writer->out, "SwitchName=%s %s=", name, key);
	for (guint i = 0; i < members->len; i++)
		if (!i || strcmp(members->pdata[i], members->pdata[i - 1]) != 0)
			fprintf(writer->out, "%s%s", i ? "," : "", (char *)members->pdata[i]);
	fputc('\n', writer->out);
}

/* Slurm wants a host on one leaf, so one with several rails goes by its first adapter's. */
static GHashTable *place_hosts(const struct fabric *fabric)
{
	GHashTable *homes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for_each_port(fabric, port) {
		uint32_t peer = peer_of(fabric, port);
		g_autofree char *name = peer != NONE && on_switch(fabric, peer)
						? plain_host_name(node_of(fabric, port))
						: NULL;

		if (name && !g_hash_table_contains(homes, name))
			g_hash_table_insert(homes, g_steal_pointer(&name), GUINT_TO_POINTER(peer));
	}
	return homes;
}

static GPtrArray *hosts_on(const struct slurm_writer *writer, uint32_t node)
{
	const struct fabric *fabric = writer->fabric;
	GPtrArray *hosts = g_ptr_array_new_with_free_func(g_free);

	for_each_port_of(fabric, node, port) {
		g_autofree char *name =
			leads_to_host(fabric, port)
				? plain_host_name(node_of(fabric, peer_of(fabric, port)))
				: NULL;

		if (name && GPOINTER_TO_UINT(g_hash_table_lookup(writer->homes, name)) == port)
			g_ptr_array_add(hosts, g_steal_pointer(&name));
	}
	return hosts;
}

/* A line has either nodes or switches, so hosts on a spine get a leaf of their own. */
static void write_switch(const struct slurm_writer *writer, uint32_t node)
{
	const struct fabric *fabric = writer->fabric;
	g_autoptr(GPtrArray) hosts = hosts_on(writer, node);
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	for_each_port_of(fabric, node, port) {
		uint32_t child = switch_behind(fabric, port);

		if (child != NONE && writer->shape->tier_of[child] < writer->shape->tier_of[node] &&
		    writer->names[child])
			g_ptr_array_add(children, (char *)writer->names[child]);
	}
	if (hosts->len) {
		writer->names[node] = claim_name(writer, node, children->len ? "-hosts" : "");
		write_line(writer, writer->names[node], "Nodes", hosts);
	}
	if (!children->len)
		return;
	if (hosts->len)
		g_ptr_array_add(children, (char *)writer->names[node]);
	writer->names[node] = claim_name(writer, node, "");
	write_line(writer, writer->names[node], "Switches", children);
}

static unsigned count_nameless(const struct fabric *fabric)
{
	unsigned count = 0;

	for_each_node(fabric, node) {
		g_autofree char *name = plain_host_name(node_at(fabric, node));

		count += !name && node_at(fabric, node)->type == NODE_ADAPTER;
	}
	return count;
}

/* Both whoever runs the command and whoever reads the file later must know. */
static void note_nameless(FILE *out, const struct fabric *fabric)
{
	unsigned count = count_nameless(fabric);

	if (!count)
		return;
	fprintf(out, "# Left out: %s adapter%s with no host name.\n", count_label(count).text,
		plural_s(count));
	g_message("left out %s adapter%s with no host name; 'ibvet scan --all' says which",
		  count_label(count).text, plural_s(count));
}

void write_slurm_topology(FILE *out, const struct run *run)
{
	g_autoptr(Joined) fabric = joined_new(run->fabric);
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree const char **names = g_new0(const char *, fabric->nodes->len);
	g_autoptr(GPtrArray) leaves = g_ptr_array_new();
	g_autoptr(GHashTable) homes = place_hosts(fabric);
	struct slurm_writer writer = { out, fabric, run->analysis->shape, taken, homes, names };

	fprintf(out, "# topology.conf written by ibvet %s\n", IBVET_VERSION);
	note_nameless(out, fabric);
	g_hash_table_add(taken, g_strdup("fabric"));
	for (unsigned tier = 0; tier <= writer.shape->tier_count; tier++)
		for_each_node(fabric, node)
			if (node_at(fabric, node)->type == NODE_SWITCH &&
			    writer.shape->tier_of[node] == tier)
				write_switch(&writer, node);
	for_each_node(fabric, node)
		if (names[node])
			g_ptr_array_add(leaves, (char *)names[node]);
	if (writer.shape->tier_count || leaves->len < 2)
		return;
	fputs("# The fabric is not a tree, so one made-up switch joins the rest.\n", out);
	write_line(&writer, "fabric", "Switches", leaves);
}
