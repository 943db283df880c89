/* Several faulty cables that meet in one switch, host or module are likelier to be its fault. */
#include "check/check.h"

#include "fabric/cages.h"
#include "fabric/hosts.h"
#include "fabric/names.h"

#include <string.h>

enum {
	FEWEST_ON_A_SWITCH = 4,
	/* A fault on a larger share of all links, such as a wrong spec, is no one part's. */
	WIDESPREAD_PERCENT = 25,
};

struct part_audit {
	const struct run *run;
	struct hosts *hosts;
	bool *is_faulty; /* by port, at both ends */
	GHashTable *rails_down; /* a struct host to how many of its links are down */
};

static bool blames_one_cable(const struct finding *finding)
{
	return finding->severity > SEVERITY_INFO && finding->state == STATE_OPEN &&
	       finding->ends->len == 2 && finding_end(finding, 0) != NONE &&
	       !finding_is_side_effect(finding) &&
	       !(finding->check->topics & TOPIC_BIT(TOPIC_THROUGHPUT)) &&
	       finding->check != &checks[CHECK_LINK_LOSS] &&
	       (finding->check->traits & CHECK_BLAMES_CABLE ||
		finding->check == &checks[CHECK_LINK_DOWN]);
}

static GPtrArray *list_candidates(const struct run *run, const GPtrArray *findings)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	GPtrArray *candidates = g_ptr_array_new();

	for_each_finding(findings, finding)
		if (blames_one_cable(finding))
			g_hash_table_insert(counts, (void *)finding->check,
					    GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(
								     counts, finding->check)) +
							     1));
	for_each_finding(findings, finding)
		if (blames_one_cable(finding) &&
		    100 * GPOINTER_TO_UINT(g_hash_table_lookup(counts, finding->check)) <=
			    WIDESPREAD_PERCENT * run->summary.links)
			g_ptr_array_add(candidates, finding);
	return candidates;
}

/* Half of all its links, or three quarters of those to hosts or of those to switches. */
static bool switch_is_shared(const struct part_audit *audit, uint32_t node)
{
	const struct fabric *fabric = audit->run->fabric;
	unsigned links[2] = { 0 }, faulty[2] = { 0 };

	for_each_port_of(fabric, node, port) {
		const struct missing_link *missing =
			inventory_missing_at(audit->run->inventory, port);
		bool is_trunk = missing ? missing->types[1] == NODE_SWITCH
					: peer_of(fabric, port) != NONE &&
						  link_joins_switches(fabric, port);

		links[is_trunk] +=
			(missing && !missing->is_retired) || peer_of(fabric, port) != NONE;
		faulty[is_trunk] += audit->is_faulty[port];
	}
	for (int kind = 0; kind < 2; kind++)
		if (faulty[kind] >= FEWEST_ON_A_SWITCH && 4 * faulty[kind] >= 3 * links[kind])
			return true;
	return faulty[0] + faulty[1] >= FEWEST_ON_A_SWITCH &&
	       2 * (faulty[0] + faulty[1]) >= links[0] + links[1];
}

/* Three of its links, or all; or any two that are down, as when a card has failed. */
static bool host_is_shared(const struct part_audit *audit, const struct host *host)
{
	unsigned down = GPOINTER_TO_UINT(g_hash_table_lookup(audit->rails_down, host)),
		 faulty = down;

	for (guint i = 0; i < host->ports->len; i++)
		faulty += audit->is_faulty[g_array_index(host->ports, uint32_t, i)];
	return down > 1 || faulty > 2 || (faulty > 1 && faulty == host->ports->len + down);
}

static bool module_is_shared(const struct part_audit *audit, uint32_t port)
{
	struct cage cage = cage_of(audit->run->fabric, port);

	for (uint32_t other = cage.first; other <= cage.last; other++)
		if (other != port && audit->is_faulty[other])
			return true;
	return false;
}

static bool note_part(struct finding *finding, const char *part, char *name)
{
	finding_add_text(finding, "part", part);
	finding_add_text(finding, "shared_by", name);
	g_free(name);
	return true;
}

/* The highest part that explains it. Its ends are tried in the order of the ports. */
static bool find_part(const struct part_audit *audit, struct finding *finding)
{
	const struct fabric *fabric = audit->run->fabric;
	const uint32_t ports[] = { MIN(finding_end(finding, 0), finding_end(finding, 1)),
				   MAX(finding_end(finding, 0), finding_end(finding, 1)) };
	const struct host *host = hosts_find(audit->hosts, finding_end_at(finding, 0)->hosts);

	for (int i = 0; i < 2 && ports[i] != NONE; i++)
		if (on_switch(fabric, ports[i]) &&
		    switch_is_shared(audit, port_at(fabric, ports[i])->node))
			return note_part(
				finding, "switch",
				g_strdup_printf("the switch %s",
						node_label(node_of(fabric, ports[i])).text));
	if (host && host_is_shared(audit, host))
		return note_part(finding, "host", g_strdup_printf("the host %s", host->name));
	for (int i = 0; i < 2 && ports[i] != NONE; i++)
		if (on_switch(fabric, ports[i]) && module_is_shared(audit, ports[i]))
			return note_part(
				finding, "module",
				g_strdup_printf("the module in cage %s of %s",
						cage_label(fabric, ports[i]).text,
						node_label(node_of(fabric, ports[i])).text));
	return false;
}

void check_shared_parts(const struct run *run, GPtrArray *findings)
{
	g_autoptr(GPtrArray) candidates = list_candidates(run, findings);

	if (candidates->len < 2)
		return;

	g_autoptr(Hosts) hosts = hosts_new(run->fabric);
	g_autofree bool *is_faulty = g_new0(bool, run->fabric->ports->len + 1);
	g_autoptr(GHashTable) rails_down = g_hash_table_new(NULL, NULL);
	struct part_audit audit = { run, hosts, is_faulty, rails_down };

	for_each_finding(candidates, finding) {
		struct host *host = finding->check == &checks[CHECK_LINK_DOWN]
					    ? hosts_find(hosts, finding_end_at(finding, 0)->hosts)
					    : NULL;

		for (guint i = 0; i < finding->ends->len; i++)
			if (finding_end(finding, i) != NONE)
				is_faulty[finding_end(finding, i)] = true;
		if (host)
			g_hash_table_insert(rails_down, host,
					    GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(
								     rails_down, host)) +
							     1));
	}
	for_each_finding(candidates, finding)
		find_part(&audit, finding);
}
