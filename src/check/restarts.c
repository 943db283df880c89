#include "check/restarts.h"

#include "fabric/hosts.h"

enum {
	/* Power-on, firmware and driver may each take the link down. */
	DROPS_OF_ONE_REBOOT = 3,
	RESTART_PERCENT =
		75, /* of a switch's links; hosts that restart with it may count nothing */
};

struct drop_audit {
	const struct run *run;
	const struct trend *trend;
	struct hosts *hosts; /* made when the first drop needs it */
};

static bool has_many_drops(const struct drop_audit *audit, uint32_t port)
{
	const struct rise *rise = trend_step(audit->trend, port);

	return (double)rise->value[COUNTER_LINK_DOWNED] >
	       MAX(DROPS_OF_ONE_REBOOT,
		   audit->run->rules->reboot_drops_per_hour * rise->seconds / 3600);
}

/* Whether this port, which ran on meanwhile, counted a drop. */
static bool saw_drop(const struct drop_audit *audit, uint32_t port)
{
	const struct rise *rise = trend_step(audit->trend, port);

	return rise->value[COUNTER_LINK_DOWNED] && !rise->was_reset;
}

/* All its links to other switches dropped, and most of the rest. */
static bool switch_restarted(const struct drop_audit *audit, uint32_t node)
{
	const struct fabric *fabric = audit->run->fabric;
	unsigned witnesses = 0, dropped = 0, trunks = 0, resets = 0;

	for_each_port_of(fabric, node, port) {
		uint32_t peer = peer_of(fabric, port);
		const struct rise *far = peer == NONE ? NULL : trend_step(audit->trend, peer);

		if (!far || !(far->seconds > 0) || far->was_reset ||
		    node_of(fabric, peer)->type == NODE_AGGREGATION)
			continue;
		if (on_switch(fabric, peer) && !saw_drop(audit, peer))
			return false;
		witnesses++;
		trunks += on_switch(fabric, peer);
		dropped += saw_drop(audit, peer);
		resets += trend_step(audit->trend, port)->was_reset;
	}
	/*
	 * With only hosts as witnesses, or very few, its own counters must have started afresh too.
	 */
	if ((!trunks || witnesses < 3) && 2 * resets <= witnesses)
		return false;
	return dropped && 100 * dropped >= RESTART_PERCENT * witnesses;
}

/* A host with several links restarts them all at once, whatever its own counters then say. */
static bool host_restarted(struct drop_audit *audit, uint32_t adapter_port)
{
	const struct fabric *fabric = audit->run->fabric;
	const struct rise *own = trend_step(audit->trend, adapter_port);

	if (!audit->hosts)
		audit->hosts = hosts_new(fabric);

	const struct host *host = audit->hosts->of_node[port_at(fabric, adapter_port)->node];

	/* The drops of a link that was out of sight are older than those that its host's others
	 * show. */
	if (!host || host->ports->len < 2 ||
	    (audit->run->inventory && audit->run->inventory->at_port[adapter_port]))
		return saw_drop(audit, peer_of(fabric, adapter_port)) &&
		       (own->was_reset || !own->value[COUNTER_LINK_DOWNED]);
	for (guint i = 0; i < host->ports->len; i++) {
		uint32_t peer = peer_of(fabric, g_array_index(host->ports, uint32_t, i));
		const struct rise *rise = trend_step(audit->trend, peer);

		if (rise->seconds > 0 && !rise->was_reset && !rise->value[COUNTER_LINK_DOWNED])
			return false;
	}
	return true;
}

static bool was_repaired(const struct drop_audit *audit, uint32_t port)
{
	const struct fabric *fabric = audit->run->fabric, *baseline = trend_baseline(audit->trend);
	uint32_t then = trend_baseline_port(audit->trend, port);
	uint32_t peer_then = trend_baseline_port(audit->trend, peer_of(fabric, port));

	if (then == NONE || peer_then == NONE || inventory_is_back(audit->run->inventory, port))
		return true;
	/* A link that was out of sight is no repair, but one that was moved here is. */
	if (peer_of(baseline, then) == NONE)
		return audit->run->inventory && !audit->run->inventory->at_port[port];
	return peer_of(baseline, then) != peer_then ||
	       rate_gbps(link_rate(fabric, port)) > rate_gbps(link_rate(baseline, then));
}

/* `port` is the link's lower end, and so a switch's if either is. */
static enum drop_cause explain_link(struct drop_audit *audit, uint32_t port, const uint8_t *causes)
{
	const struct fabric *fabric = audit->run->fabric;
	uint32_t peer = peer_of(fabric, port);

	if (has_many_drops(audit, port) || has_many_drops(audit, peer))
		return DROP_UNEXPLAINED;
	if (causes[node_of(fabric, port)->first_port] || causes[node_of(fabric, peer)->first_port])
		return DROP_BY_SWITCH;
	if (!on_switch(fabric, peer) && host_restarted(audit, peer))
		return DROP_BY_HOST;
	return was_repaired(audit, port) ? DROP_BY_REPAIR : DROP_UNEXPLAINED;
}

uint8_t *explain_drops(const struct run *run, const struct trend *trend)
{
	const struct fabric *fabric = run->fabric;
	uint8_t *causes = g_new0(uint8_t, fabric->ports->len + 1);
	struct drop_audit audit = { run, trend, NULL };

	if (!trend || !(run->rules->reboot_drops_per_hour > 0))
		return causes;
	for_each_node(fabric, node)
		if (node_at(fabric, node)->type == NODE_SWITCH && switch_restarted(&audit, node))
			causes[port_index(fabric, node, 0)] = DROP_BY_SWITCH;
	for_each_link(fabric, port) {
		uint32_t peer = peer_of(fabric, port);

		if (trend_step(trend, port)->value[COUNTER_LINK_DOWNED] ||
		    trend_step(trend, peer)->value[COUNTER_LINK_DOWNED])
			causes[port] = causes[peer] = explain_link(&audit, port, causes);
	}
	g_clear_pointer(&audit.hosts, hosts_free);
	return causes;
}

/*
 * A port that is down is not asked for its counters, so the scan that finds it so counts the drop.
 */
static void add_links_found_down(const struct run *run, GArray *rises)
{
	const struct fabric *fabric = run->fabric;
	g_autoptr(Hosts) hosts = run->inventory->links->len ? hosts_new(fabric) : NULL;

	for_each_missing_link(run->inventory, link) {
		struct port_rise drop = { .port = link->ends[link->ends[0].port == NONE].port,
					  .time_us = fabric->time_us };

		if (!link->is_down || link->was_seen_down || link->has_ended || link->is_retired ||
		    missing_link_is_disabled(link, fabric))
			continue;
		drop.rise.value[COUNTER_LINK_DOWNED] = 1;
		drop.rise.seconds =
			(double)ABS(fabric->time_us - link->last_up_us) / G_USEC_PER_SEC;
		/* The far end is gone with its switch or its whole host. */
		drop.is_restart = (link->ends[0].port == NONE || link->ends[1].port == NONE) &&
				  !hosts_find(hosts, link->ends[1].hosts);
		g_array_append_val(rises, drop);
	}
}

GArray *list_rises(const struct run *run)
{
	const struct trend *trend = run->unrecorded ?: run->trend;
	g_autofree uint8_t *causes = explain_drops(run, trend);
	GArray *rises = g_array_new(false, false, sizeof(struct port_rise));

	for_each_port(run->fabric, port) {
		const struct rise *step = trend_step(trend, port);
		bool any = false;

		for_each_counter(counter, ERROR_COUNTER_COUNT)
			any |= step->value[counter] > 0;
		if (any)
			g_array_append_vals(rises,
					    &(struct port_rise){ port, run->fabric->time_us,
								 causes[port], *step },
					    1);
	}
	if (run->inventory)
		add_links_found_down(run, rises);
	return rises;
}
