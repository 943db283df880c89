/* In a rail-optimised fabric each leaf takes the same adapter of every host. This finds the odd
 * ones. */
#include "check/check.h"

#include "fabric/names.h"

#include <string.h>

enum {
	FEWEST_HOSTS = 4,
	RAIL_PERCENT = 75
};

/* "mlx5_0" of "node01 mlx5_0", or NULL. */
static const char *device_behind(const struct fabric *fabric, uint32_t port)
{
	const struct node *host =
		leads_to_host(fabric, port) ? node_of(fabric, peer_of(fabric, port)) : NULL;
	const char *blank = host && !host->name_is_shared ? strrchr(host->name, ' ') : NULL;

	return blank ? blank + 1 : NULL;
}

/* The device name that most of this leaf's hosts have there, or NULL. `*hosts` counts those with
 * one. */
static const char *rail_of(const struct fabric *fabric, uint32_t node, unsigned *hosts)
{
	const char *candidate = NULL;
	unsigned lead = 0, count = 0;

	*hosts = 0;
	for_each_port_of(fabric, node, port) { /* Boyer and Moore's majority vote */
		const char *device = device_behind(fabric, port);

		if (!device)
			continue;
		++*hosts;
		if (!lead)
			candidate = device;
		lead += strcmp(device, candidate) != 0 ? -1 : 1;
	}
	for_each_port_of(fabric, node, port)
		count += candidate && !g_strcmp0(device_behind(fabric, port), candidate);
	return *hosts >= FEWEST_HOSTS && 100 * count >= RAIL_PERCENT * *hosts ? candidate : NULL;
}

static void check_leaf(const struct fabric *fabric, uint32_t node, const char *rail,
		       GHashTable *rails, GHashTable *names, GPtrArray *findings)
{
	for_each_port_of(fabric, node, port) {
		const char *device = device_behind(fabric, port);

		if (!device || !strcmp(device, rail) || !g_hash_table_contains(rails, device))
			continue;

		const char *name = node_of(fabric, peer_of(fabric, port))->name;
		g_autofree char *sibling =
			g_strdup_printf("%.*s%s", (int)(device - name), name, rail);

		/* A host without that adapter is of another kind, or numbers its adapters
		 * otherwise. */
		if (!g_hash_table_contains(names, sibling))
			continue;

		struct finding *finding = finding_add(
			findings, CHECK_RAIL, SEVERITY_WARNING,
			"is %s, on a leaf whose other hosts have %s there", device, rail);

		finding_set_plural(finding, "are on a leaf of another rail");
		finding_add_text(finding, "actual", device);
		finding_add_text(finding, "expected", rail);
		finding_add_link(finding, fabric, peer_of(fabric, port));
	}
}

void check_rails(const struct run *run, GPtrArray *findings)
{
	const struct fabric *fabric = run->fabric;
	g_autofree const char **leaf_rails = g_new0(const char *, fabric->nodes->len);
	g_autoptr(GHashTable) rails = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	unsigned leaves = 0, railed = 0, hosts;

	if (!run->analysis || !run->analysis->shape->tier_count)
		return;
	for_each_node(fabric, node) {
		if (run->analysis->shape->tier_of[node] != 1)
			continue;
		leaf_rails[node] = rail_of(fabric, node, &hosts);
		leaves += hosts >= FEWEST_HOSTS;
		if (leaf_rails[node] && ++railed)
			g_hash_table_add(rails, (char *)leaf_rails[node]);
	}
	if (g_hash_table_size(rails) < 2 || 2 * railed <= leaves)
		return;
	for_each_node(fabric, node)
		g_hash_table_add(names, (char *)node_at(fabric, node)->name);
	for_each_node(fabric, node)
		if (leaf_rails[node])
			check_leaf(fabric, node, leaf_rails[node], rails, names, findings);
}
