/* The hosts that should take no jobs, for `scontrol update`. docs/ports.md has the rule. */
#include "report/report.h"

#include "base/host_list.h"
#include "fabric/hosts.h"

static bool calls_for_draining(const struct finding *finding)
{
	if (finding->waived || finding->check->traits & CHECK_BLAMES_NO_HOST)
		return false;
	if (finding->check == &checks[CHECK_SLOW_HOST] ||
	    finding->check == &checks[CHECK_SLOW_LINK])
		return finding->severity >= SEVERITY_WARNING;
	return finding->severity == SEVERITY_ERROR;
}

/* Marks both ends of its cable; for port 0, those of all the switch's cables. */
static void blame(const struct fabric *fabric, uint32_t end, bool *blamed)
{
	for_each_port_of(fabric, port_at(fabric, end)->node, port) {
		if (port != end && port_at(fabric, end)->number)
			continue;
		blamed[port] = true;
		if (peer_of(fabric, port) != NONE)
			blamed[peer_of(fabric, port)] = true;
	}
}

/* Returns how many adapters it had to leave out. */
static unsigned add_hosts(const struct fabric *fabric, const bool *blamed, GPtrArray *hosts)
{
	unsigned nameless = 0;

	for_each_node(fabric, node) {
		bool is_blamed = false;

		for_each_port_of(fabric, node, port)
			is_blamed |= blamed[port];
		if (!is_blamed || node_at(fabric, node)->type != NODE_ADAPTER)
			continue;

		char *host = plain_host_name(node_at(fabric, node));

		if (host)
			g_ptr_array_add(hosts, host);
		else
			nameless++;
	}
	return nameless;
}

/* Whether the switch that this port of the scan before was on still answers, by another way. */
static bool is_found(const struct run *run, uint32_t earlier_port)
{
	uint64_t guid = node_of(trend_baseline(run->trend), earlier_port)->guid;

	for_each_node(run->fabric, node)
		if (node_at(run->fabric, node)->guid == guid)
			return true;
	return false;
}

/* What no longer answers is known only from the scan before. Returns the ports where it is not. */
static unsigned add_silent_hosts(const struct run *run, const bool *blamed, GPtrArray *hosts,
				 unsigned *nameless)
{
	const struct fabric *fabric = run->fabric;
	const struct fabric *earlier = run->trend ? trend_baseline(run->trend) : NULL;
	g_autofree bool *gone = earlier ? g_new0(bool, earlier->ports->len + 1) : NULL;
	unsigned unknown = 0;

	for_each_port(fabric, port) {
		if (!blamed[port] || peer_of(fabric, port) != NONE || !on_switch(fabric, port) ||
		    !port_is_up(port_at(fabric, port)))
			continue;

		uint32_t then = trend_baseline_port(run->trend, port);

		if (!earlier || then == NONE || peer_of(earlier, then) == NONE)
			unknown++;
		else if (!link_joins_switches(earlier, then) ||
			 !is_found(run, peer_of(earlier, then)))
			blame(earlier, end_port_of(earlier, peer_of(earlier, then)), gone);
	}
	if (earlier)
		*nameless += add_hosts(earlier, gone, hosts);
	return unknown;
}

struct undrained write_hosts_to_drain(FILE *out, const struct run *run)
{
	const struct fabric *fabric = run->fabric;
	g_autofree bool *blamed = g_new0(bool, fabric->ports->len + 1);
	g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < run->findings->len; i++) {
		const struct finding *finding = run->findings->pdata[i];

		for (guint end = 0; calls_for_draining(finding) && end < finding->ends->len; end++)
			if (finding_end(finding, end) != NONE)
				blame(fabric, finding_end(finding, end), blamed);
	}

	unsigned nameless = add_hosts(fabric, blamed, hosts);
	unsigned silent = add_silent_hosts(run, blamed, hosts, &nameless);
	g_autofree char *list = host_list_compress(hosts);

	if (hosts->len)
		fprintf(out, "%s\n", list);
	return (struct undrained){ nameless, silent };
}
