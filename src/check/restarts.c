#include "check/restarts.h"

#include "base/host_list.h"
#include "fabric/names.h"

#include <string.h>

enum {
	/* Power-on, firmware and driver may each take the link down. */
	DROPS_OF_ONE_REBOOT = 3
};

struct host_links {
	unsigned count, dropped;
};

static bool is_few_drops(const struct rules *rules, const struct rise *rise)
{
	double drops = (double)rise->value[COUNTER_LINK_DOWNED];

	return drops > 0 && !rise->was_reset &&
	       drops <= MAX(DROPS_OF_ONE_REBOOT,
			    rules->reboot_drops_per_hour * rise->seconds / 3600);
}

/* The other end started afresh, is a new part or, being a host's, missed the drop. */
static bool other_end_restarted(const struct check_input *input, uint32_t port)
{
	uint32_t peer = peer_of(input->fabric, port);
	const struct rise *other = trend_step(input->trend, peer);

	return other->was_reset || trend_baseline_port(input->trend, peer) == NONE ||
	       (!on_switch(input->fabric, peer) && !other->value[COUNTER_LINK_DOWNED]);
}

/* NULL unless the port is an adapter's that is named after its host. Free it. */
static char *host_of(const struct fabric *fabric, uint32_t port)
{
	const struct node *node = node_of(fabric, port);
	g_autofree char *word = g_strndup(node->name, strcspn(node->name, " /"));

	return node->type == NODE_ADAPTER && !is_factory_description(node->name) ? host_key(word)
										 : NULL;
}

static GHashTable *count_host_links(const struct check_input *input)
{
	GHashTable *hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

	for_each_port(input->fabric, port) {
		uint32_t peer = peer_of(input->fabric, port);
		g_autofree char *host = peer == NONE ? NULL : host_of(input->fabric, port);
		struct host_links *links = host ? g_hash_table_lookup(hosts, host) : NULL;

		if (!host)
			continue;
		if (!links)
			g_hash_table_insert(hosts, g_steal_pointer(&host),
					    links = g_new0(struct host_links, 1));
		links->count++;
		links->dropped += is_few_drops(input->rules, trend_step(input->trend, peer));
	}
	return hosts;
}

/* A host with several links restarts them all at once, whatever its own counters then say. */
static bool is_restart(const struct check_input *input, uint32_t port, GHashTable **hosts)
{
	g_autofree char *host = host_of(input->fabric, peer_of(input->fabric, port));

	if (host && !*hosts)
		*hosts = count_host_links(input);

	const struct host_links *links = host ? g_hash_table_lookup(*hosts, host) : NULL;

	return (links && links->count > 1 && links->dropped == links->count) ||
	       other_end_restarted(input, port);
}

bool *find_restarts(const struct check_input *input)
{
	const struct fabric *fabric = input->fabric;
	bool *is_restarted = g_new0(bool, fabric->ports->len + 1);
	g_autoptr(GHashTable) hosts = NULL;

	for_each_port(fabric, port)
		if (input->rules->reboot_drops_per_hour > 0 && peer_of(fabric, port) != NONE &&
		    is_few_drops(input->rules, trend_step(input->trend, port)) &&
		    is_restart(input, port, &hosts))
			is_restarted[port] = is_restarted[peer_of(fabric, port)] = true;
	return is_restarted;
}

/* A port that is down is not asked for its counters, so its drop would never be counted. */
static void add_lost_trunks(const struct check_input *input, GArray *rises)
{
	const struct fabric *fabric = input->fabric, *baseline = trend_baseline(input->trend);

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

GArray *list_rises(const struct check_input *input)
{
	g_autofree bool *is_restarted = find_restarts(input);
	GArray *rises = g_array_new(false, false, sizeof(struct port_rise));

	for_each_port(input->fabric, port) {
		const struct rise *step = trend_step(input->trend, port);
		bool any = false;

		for_each_counter(counter, ERROR_COUNTER_COUNT)
			any |= step->value[counter] > 0;
		if (any)
			g_array_append_vals(rises,
					    &(struct port_rise){ port, input->fabric->time_us,
								 is_restarted[port], *step },
					    1);
	}
	if (input->trend)
		add_lost_trunks(input, rises);
	return rises;
}
