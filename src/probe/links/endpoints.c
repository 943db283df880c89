#include "probe/links/endpoints.h"

#include "base/host_list.h"
#include "fabric/lookup.h"
#include "fabric/names.h"
#include "route/shape.h"

#include <string.h>

/* Traffic to a shared LID could reach the other port. */
bool *usable_ports(const struct fabric *fabric)
{
	g_autofree uint32_t *shared = fabric_shared_lids(fabric);
	bool *is_usable = g_new0(bool, fabric->ports->len);

	for_each_port(fabric, port)
		is_usable[port] =
			node_of(fabric, port)->type == NODE_ADAPTER &&
			switch_behind(fabric, port) != NONE &&
			is_unicast_lid(lid_of(fabric, port)) && shared[port] == NONE &&
			(!link_state(fabric, port) || link_state(fabric, port) >= PORT_ACTIVE);
	return is_usable;
}

/* The host, and the device or "". NULL if the name tells neither. */
static char **split_name(const struct node *node)
{
	g_auto(GStrv) words = g_strsplit_set(node->name, " /", 3);

	if (is_factory_description(node->name) || !*node->description || !is_plain_name(words[0]) ||
	    !g_ascii_strcasecmp(words[0], "localhost"))
		return NULL;
	return g_strdupv(
		(char *[]){ words[0], words[1] && is_plain_name(words[1]) ? words[1] : "", NULL });
}

/* Each host's ports, by host_key(). */
static GHashTable *index_by_host(const struct fabric *fabric)
{
	GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_array_unref);

	for_each_port(fabric, port) {
		bool is_cabled = node_of(fabric, port)->type == NODE_ADAPTER &&
				 peer_of(fabric, port) != NONE;
		g_auto(GStrv) words = is_cabled ? split_name(node_of(fabric, port)) : NULL;
		g_autofree char *key = words ? host_key(words[0]) : NULL;

		if (key && !g_hash_table_contains(index, key))
			g_hash_table_insert(index, g_strdup(key),
					    g_array_new(false, false, sizeof(uint32_t)));
		if (key)
			g_array_append_val(g_hash_table_lookup(index, key), port);
	}
	return index;
}

static const GArray *ports_of_host(GHashTable *index, const char *host)
{
	g_autofree char *key = host_key(host);

	return g_hash_table_lookup(index, key);
}

/* A target that stands for one port keeps its spelling, unless ibvet chose it. */
static void name_endpoints(struct prober *prober, const struct target *target, guint first)
{
	struct probing *probing = prober->probing;

	if (probing->endpoints->len == first + 1 && !prober->request->targets_are_chosen)
		endpoint_at(probing, first)->name =
			g_string_chunk_insert(probing->strings, target->typed);
	if (probing->endpoints->len > first)
		return;

	/* One hint shows the pattern, and each costs a pass over all nodes. */
	g_autofree char *hint = target == target_at(prober->request->targets, 0)
					? suggest_host(prober->fabric, target->host)
					: NULL;
	struct finding *finding =
		finding_add(prober->findings, CHECK_PROBE_UNTESTED, SEVERITY_WARNING,
			    "%s has no active port in this subnet%s", target->typed, hint ?: "");

	finding_add_text(finding, "host", target->host);
	finding_set_action(finding, "run 'ibvet host' there; for another subnet, give -C and -P");
}

static void add_endpoint(struct prober *prober, bool *is_usable, struct endpoint endpoint,
			 struct agent *agent, const struct host_port *own)
{
	g_autofree char *name = endpoint_full_name(endpoint.host, endpoint.device, endpoint.number);

	endpoint.name = name;
	endpoint.link_gbps = rate_gbps(link_rate(prober->fabric, endpoint.port));
	if (!is_usable[endpoint.port])
		return;
	prober_add_endpoint(prober, endpoint, agent, own);
	prober_set_cabled(prober, prober->endpoint_states->len - 1);
	is_usable[endpoint.port] = false;
}

static void add_named(struct prober *prober, bool *is_usable, uint32_t port,
		      const struct target *target)
{
	g_auto(GStrv) words = is_usable[port] ? split_name(node_of(prober->fabric, port)) : NULL;
	unsigned number = port_at(prober->fabric, port)->number;

	if (words && (!target || !target->device || target_names(target, words[1], number)))
		add_endpoint(prober, is_usable,
			     (struct endpoint){ .host = target ? target->host : words[0],
						.device = words[1],
						.number = number,
						.port = port },
			     NULL, NULL);
}

void add_endpoints_by_name(struct prober *prober, const GArray *targets)
{
	g_autofree bool *is_usable = usable_ports(prober->fabric);
	g_autoptr(GHashTable) index = index_by_host(prober->fabric);

	for (uint32_t port = 0; !targets->len && port < prober->fabric->ports->len; port++)
		add_named(prober, is_usable, port, NULL);
	for (guint t = 0; t < targets->len; t++) {
		const GArray *ports = ports_of_host(index, target_at(targets, t)->host);
		guint first = prober->endpoint_states->len;

		for (guint i = 0; ports && i < ports->len; i++)
			add_named(prober, is_usable, g_array_index(ports, uint32_t, i),
				  target_at(targets, t));
		name_endpoints(prober, target_at(targets, t), first);
	}
}

GHashTable *ports_by_guid(const struct fabric *fabric)
{
	GHashTable *by_guid = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	for_each_port(fabric, port)
		if (port_at(fabric, port)->guid && !on_switch(fabric, port) &&
		    peer_of(fabric, port) != NONE)
			g_hash_table_insert(
				by_guid, g_memdup2(&port_at(fabric, port)->guid, sizeof(uint64_t)),
				GUINT_TO_POINTER(port + 1));
	return by_guid;
}

uint32_t port_with_guid(GHashTable *by_guid, uint64_t guid)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(by_guid, &guid)) - 1;
}

static void check_host(struct prober *prober, struct agent *agent, GHashTable *by_guid)
{
	g_autofree uint32_t *ends = g_new0(uint32_t, agent->report->ports->len + 1);

	for (guint i = agent->report->ports->len; i--;)
		if ((ends[i] = port_with_guid(by_guid,
					      host_port_at(agent->report, i)->port_guid)) != NONE)
			agent->end = ends[i];
	if (agent->end != NONE)
		host_check(agent->report, prober->request->rules, ends, agent->end,
			   prober->findings);
}

void add_endpoints_by_guid(struct prober *prober, const GArray *targets)
{
	const struct fabric *fabric = prober->fabric;
	g_autofree bool *is_usable = usable_ports(fabric);
	g_autoptr(GHashTable) by_host = index_by_host(fabric);
	g_autoptr(GHashTable) by_guid = ports_by_guid(fabric);

	for (guint t = 0; t < targets->len; t++) {
		const struct target *target = target_at(targets, t);
		struct agent *agent = agent_pool_find(prober->pool, target->host);
		const GArray *ports_by_name = ports_of_host(by_host, target->host);
		guint first = prober->endpoint_states->len;

		if (!agent->report) {
			agent->end =
				ports_by_name ? g_array_index(ports_by_name, uint32_t, 0) : NONE;
			continue;
		}
		if (agent->end == NONE)
			check_host(prober, agent, by_guid);
		for (guint i = 0; i < agent->report->ports->len; i++) {
			const struct host_port *own = host_port_at(agent->report, i);
			struct endpoint endpoint = { .host = agent->host,
						     .device = own->device,
						     .number = own->port,
						     .port = port_with_guid(by_guid,
									    own->port_guid),
						     .pcie_gbps = own->pcie_gbps };

			if (endpoint.port != NONE && own->kind != HOST_PORT_MANAGEMENT &&
			    host_port_can_be_opened(own) &&
			    (!target->device || target_names(target, own->device, own->port)))
				add_endpoint(prober, is_usable, endpoint, agent, own);
		}
		name_endpoints(prober, target, first);
	}
}
