/* Switches with fewer uplinks than their peers: a missing cable, found with no plan. */
#include "check/check.h"

#include "fabric/joined.h"
#include "fabric/names.h"

/*
 * So many of a tier must agree for theirs to be the rule; more than this many alike are a second
 * design.
 */
enum {
	RULE_PERCENT = 60,
	FEWEST_PEERS = 2,
	DESIGN_PERCENT = 25
};

struct tier_census {
	unsigned switches;
	unsigned with_uplinks[MAX_PORT_NUMBER + 1]; /* how many switches have so many */
	unsigned uplinks_at[MAX_PORT_NUMBER + 1]; /* how many have one on this port */
	unsigned usual;
	unsigned most_downlinks;
};

struct link_counts {
	unsigned up, down;
};

static struct link_counts count_links(const struct run *run, uint32_t node)
{
	struct link_counts counts = { 0 };

	for_each_port_of(run->fabric, node, port)
		if (is_uplink(run->analysis->shape, run->fabric, port))
			counts.up++;
		else
			counts.down += leads_to_host(run->fabric, port) ||
				       switch_behind(run->fabric, port) != NONE;
	return counts;
}

static void count_switch(const struct run *run, uint32_t node, struct tier_census *census)
{
	struct link_counts counts = count_links(run, node);

	census->switches++;
	census->most_downlinks = MAX(census->most_downlinks, counts.down);
	if (++census->with_uplinks[counts.up] > census->with_uplinks[census->usual] ||
	    (census->with_uplinks[counts.up] == census->with_uplinks[census->usual] &&
	     counts.up > census->usual))
		census->usual = counts.up;
	for_each_port_of(run->fabric, node, port)
		census->uplinks_at[port_at(run->fabric, port)->number] +=
			is_uplink(run->analysis->shape, run->fabric, port);
}

/* Names the empty ports on which most peers have an uplink, if those are just the missing ones. */
static void add_empty_ports(const struct fabric *fabric, uint32_t node,
			    const struct tier_census *census, unsigned missing,
			    struct finding *finding)
{
	for_each_port_of(fabric, node, port)
		if (peer_of(fabric, port) == NONE &&
		    2 * census->uplinks_at[port_at(fabric, port)->number] > census->switches)
			finding_add_end(finding, port);
	if (finding->ends->len == missing)
		return;
	g_array_set_size(finding->ends, 0);
	finding_add_end(finding, port_index(fabric, node, 0));
}

static unsigned count_retired_trunks(const struct run *run, uint32_t node)
{
	unsigned count = 0;

	for_each_port_of(run->fabric, node, port) {
		const struct missing_link *link = inventory_missing_at(run->inventory, port);

		count += link && link->is_retired && link->types[1] != NODE_ADAPTER;
	}
	return count;
}

static void check_switch(const struct run *run, uint32_t node, const struct tier_census *census,
			 GPtrArray *findings)
{
	struct link_counts counts = count_links(run, node);
	unsigned agreeing = census->with_uplinks[census->usual],
		 alike = census->with_uplinks[counts.up];
	/*
	 * Half the uplinks for half the hosts is a smaller switch's share, as for management or
	 * storage.
	 */
	bool is_in_proportion = 2 * counts.up <= census->usual &&
				counts.down * census->usual <= counts.up * census->most_downlinks;

	if (counts.up + count_retired_trunks(run, node) >= census->usual || !counts.up ||
	    is_in_proportion || agreeing < FEWEST_PEERS ||
	    100 * agreeing < RULE_PERCENT * census->switches ||
	    (alike > 1 && 100 * alike > DESIGN_PERCENT * census->switches))
		return;

	struct finding *finding = finding_add(
		findings, CHECK_UPLINKS, SEVERITY_WARNING,
		"%s has %u uplink%s; %s of the %s switches of its tier have %u",
		node_label(node_at(run->fabric, node)).text, counts.up, plural_s(counts.up),
		count_label(agreeing).text, count_label(census->switches).text, census->usual);

	finding_set_plural(finding, "of tier %u have fewer uplinks than the %u of their peers",
			   run->analysis->shape->tier_of[node], census->usual);
	finding_add_number(finding, "actual", counts.up);
	finding_add_number(finding, "expected", census->usual);
	add_empty_ports(run->fabric, node, census, census->usual - counts.up, finding);
	finding->weight = census->usual - counts.up;
	for (guint i = 0; i < finding->ends->len; i++)
		if (!link_is_disabled(run, finding_end(finding, i)) ||
		    !port_at(run->fabric, finding_end(finding, i))->number)
			return;
	finding->severity = SEVERITY_INFO; /* somebody took them out on purpose */
}

void check_uplinks(const struct run *run, GPtrArray *findings)
{
	const struct shape *shape =
		run->analysis && !run->fabric->cut_short ? run->analysis->shape : NULL;

	for (unsigned tier = 1; shape && tier < shape->tier_count; tier++) {
		struct tier_census census = { 0 };

		for_each_node(run->fabric, node)
			if (shape->tier_of[node] == tier && !is_later_chip(run->fabric, node))
				count_switch(run, node, &census);
		for_each_node(run->fabric, node)
			if (shape->tier_of[node] == tier && !is_later_chip(run->fabric, node))
				check_switch(run, node, &census, findings);
	}
}
