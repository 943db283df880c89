#include "check/restarts.h"

#include "fabric/hosts.h"

enum {
	/* Power-on, firmware and driver may each take the link down. */
	DROPS_OF_ONE_REBOOT = 3
};

static bool is_few_drops(const struct rules *rules, const struct rise *rise)
{
	double drops = (double)rise->value[COUNTER_LINK_DOWNED];

	return drops > 0 && !rise->was_reset &&
	       drops <= MAX(DROPS_OF_ONE_REBOOT,
			    rules->reboot_drops_per_hour * rise->seconds / 3600);
}

/* The other end started afresh, is a new part or, being a host's, missed the drop. */
static bool other_end_restarted(const struct run *run, uint32_t port)
{
	uint32_t peer = peer_of(run->fabric, port);
	const struct rise *other = trend_step(run->trend, peer);

	return other->was_reset || trend_baseline_port(run->trend, peer) == NONE ||
	       (!on_switch(run->fabric, peer) && !other->value[COUNTER_LINK_DOWNED]);
}

/* A host with several links restarts them all at once, whatever its own counters then say. */
static bool is_restart(const struct run *run, uint32_t port, struct hosts **hosts)
{
	if (!*hosts)
		*hosts = hosts_new(run->fabric);

	const struct host *host =
		(*hosts)->of_node[port_at(run->fabric, peer_of(run->fabric, port))->node];
	bool all_dropped = host && host->ports->len > 1;

	for (guint i = 0; all_dropped && i < host->ports->len; i++)
		all_dropped = is_few_drops(
			run->rules,
			trend_step(run->trend,
				   peer_of(run->fabric, g_array_index(host->ports, uint32_t, i))));
	return all_dropped || other_end_restarted(run, port);
}

bool *find_restarts(const struct run *run)
{
	const struct fabric *fabric = run->fabric;
	bool *is_restarted = g_new0(bool, fabric->ports->len + 1);
	g_autoptr(Hosts) hosts = NULL;

	for_each_port(fabric, port)
		if (run->rules->reboot_drops_per_hour > 0 && peer_of(fabric, port) != NONE &&
		    is_few_drops(run->rules, trend_step(run->trend, port)) &&
		    is_restart(run, port, &hosts))
			is_restarted[port] = is_restarted[peer_of(fabric, port)] = true;
	return is_restarted;
}

/* A port that is down is not asked for its counters, so its drop would never be counted. */
static void add_lost_trunks(const struct run *run, GArray *rises)
{
	const struct fabric *fabric = run->fabric, *baseline = trend_baseline(run->trend);

	for (uint32_t i = 0; i < fabric->incidents->len; i++) {
		const struct incident *lost = incident_at(fabric, i);
		struct port_rise drop = { .port = lost->port, .time_us = fabric->time_us };

		drop.rise.value[COUNTER_LINK_DOWNED] = 1;
		drop.rise.seconds = (double)(fabric->time_us - baseline->time_us) / G_USEC_PER_SEC;
		/* The far end is gone with its switch. */
		drop.is_restart = lost->far_port == lost->port;
		if (lost->kind == INCIDENT_LOST_TRUNK && lost->time_us == baseline->time_us &&
		    !port_is_disabled(fabric, lost->port) &&
		    !port_is_disabled(fabric, lost->far_port))
			g_array_append_val(rises, drop);
	}
}

GArray *list_rises(const struct run *run)
{
	g_autofree bool *is_restarted = find_restarts(run);
	GArray *rises = g_array_new(false, false, sizeof(struct port_rise));

	for_each_port(run->fabric, port) {
		const struct rise *step = trend_step(run->trend, port);
		bool any = false;

		for_each_counter(counter, ERROR_COUNTER_COUNT)
			any |= step->value[counter] > 0;
		if (any)
			g_array_append_vals(rises,
					    &(struct port_rise){ port, run->fabric->time_us,
								 is_restarted[port], *step },
					    1);
	}
	if (run->trend)
		add_lost_trunks(run, rises);
	return rises;
}
