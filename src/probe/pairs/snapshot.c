#include "probe/pairs/snapshot.h"

#include "fabric/hosts.h"
#include "fabric/names.h"
#include "probe/links/endpoints.h"

#include <string.h>

struct snapshot_match {
	guint ports;
	bool lids_differ;
};

static struct snapshot_match match_by_guid(const struct prober *prober, const struct fabric *fabric)
{
	g_autoptr(GHashTable) by_guid = ports_by_guid(fabric);
	struct snapshot_match match = { 0 };

	for (unsigned i = 0; i < agent_pool_size(prober->pool); i++) {
		const struct host_facts *host = agent_pool_at(prober->pool, i)->report;

		for (guint p = 0; host && p < host->ports->len; p++) {
			const struct host_port *own = host_port_at(host, p);
			uint32_t port = port_with_guid(by_guid, own->port_guid);

			match.ports += port != NONE;
			match.lids_differ |= port != NONE && own->state == PORT_ACTIVE &&
					     own->lid != lid_of(fabric, port);
		}
	}
	return match;
}

static struct snapshot_match match_by_name(const struct prober *prober, const struct fabric *fabric)
{
	const GArray *targets = prober->request->targets;
	g_autoptr(Hosts) hosts = hosts_new(fabric);
	struct snapshot_match match = { 0 };

	for (guint t = 0; t < targets->len; t++) {
		const struct host *host = hosts_find(hosts, target_at(targets, t)->host);

		match.ports += host ? host->ports->len : 0;
	}
	return match;
}

guint choose_snapshot(const struct prober *prober, const GPtrArray *snapshots, bool *lids_differ)
{
	struct snapshot_match best = { .ports = 1 };
	guint chosen = NONE;

	for (guint i = 0; i < snapshots->len; i++) {
		struct snapshot_match match =
			(prober->pool ? match_by_guid : match_by_name)(prober, snapshots->pdata[i]);

		if (match.ports > best.ports) {
			best = match;
			chosen = i;
		}
	}
	*lids_differ = best.lids_differ;
	return chosen;
}

static void assume_one_port(struct prober *prober, const struct target *target)
{
	struct fabric *fabric = prober->fabric;
	uint32_t node = fabric_add_node(fabric, NODE_ADAPTER, 0, 1);

	node_at(fabric, node)->description =
		fabric_intern(fabric, target->typed, strlen(target->typed));
	prober_add_endpoint(prober,
			    (struct endpoint){ .name = target->typed,
					       .host = target->host,
					       .device = target->device ?: "",
					       .number = MAX(target->number, 1),
					       .port = port_index(fabric, node, 1) },
			    NULL, NULL);
}

/* The first adapter of each host is on the first rail, and so on. */
static void assume_rails(struct prober *prober)
{
	struct probing *probing = prober->probing;
	g_autofree unsigned *counts = g_new0(unsigned, probing->endpoints->len + 1);

	for_each_endpoint(probing, endpoint) {
		endpoint_at(probing, endpoint)->rail =
			counts[endpoint_state_at(prober, endpoint)->host]++;
		probing->rails = MAX(probing->rails, endpoint_at(probing, endpoint)->rail + 1);
	}
}

void assume_endpoints(struct prober *prober)
{
	const GArray *targets = prober->request->targets;
	g_autoptr(Hosts) hosts = hosts_new(prober->fabric);
	g_autoptr(GArray) known = g_array_new(false, false, sizeof(struct target));
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	bool names_devices = false;

	for (guint t = 0; t < targets->len; t++) {
		names_devices |= target_at(targets, t)->device != NULL;
		if (hosts_find(hosts, target_at(targets, t)->host))
			g_array_append_vals(known, target_at(targets, t), 1);
		else
			g_ptr_array_add(unknown, target_at(targets, t));
	}
	if (known->len)
		add_endpoints_by_name(prober, known);
	for_each_item(struct target, unknown, target)
		assume_one_port(prober, target);
	if (!names_devices && targets->len > 1)
		assume_rails(prober);
	fabric_name_nodes(prober->fabric, NULL);
	if (unknown->len)
		g_message("a dry run asks no host, so it counts one adapter for each that no scan "
			  "has shown");
}
