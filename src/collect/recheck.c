/* Notices that the fabric has changed under the scan, which then starts over. */
#include "collect/collector.h"

#include "fabric/lookup.h"

#include <infiniband/mad.h>

enum {
	MAX_RESTARTS = 2,
	LID_SAMPLES = 32
};

void recheck_note_change(struct collector *collector, uint32_t port, enum incident_kind kind,
			 const char *detail)
{
	struct scan_change change = { node_of(collector->fabric, port)->guid,
				      port_at(collector->fabric, port)->number, kind,
				      label_printf("%s", detail) };

	g_array_append_val(collector->changes, change);
	/* Other rechecks that are under way still finish, so that each change is named. */
	if (!collector->restart_wanted && collector->restarts < MAX_RESTARTS) {
		collector->restarts++;
		collector->restart_wanted = true;
	}
}

/* A lost recheck proves nothing, so it is not worth waiting for. */
static void ask_briefly(struct collector *collector, const struct query_type *query_type,
			uint32_t port)
{
	engine_ask(collector->engine,
		   (struct query){ .query_type = query_type,
				   .device = port_at(collector->fabric, port)->node,
				   .subject = port,
				   .hurried = true });
}

static void finish_peer(void *context, const struct query *query, const struct reply *reply)
{
	if (reply->outcome != OUTCOME_ANSWERED)
		return;

	struct node_info info = decode_node_info(reply->payload);

	if (!crawl_is_peer(context, query->subject, &info))
		recheck_note_change(context, query->subject, INCIDENT_LINK_CHANGED,
				    "its cable was moved");
}

static const struct query_type same_peer = { IB_SMI_DIRECT_CLASS, IB_ATTR_NODE_INFO,
					     .passes_through = true, .prepare = prepare_for_peer,
					     .finish = finish_peer };

static void finish_port(void *context, const struct query *query, const struct reply *reply)
{
	struct collector *collector = context;
	const struct fabric *fabric = collector->fabric;
	uint32_t port = query->subject, end_port = end_port_of(fabric, port);
	const struct port *before = port_at(fabric, port);
	struct port now = *before;

	if (reply->outcome != OUTCOME_ANSWERED)
		return;
	decode_port_info(reply->payload, &now, port == end_port ? NULL : port_at(fabric, end_port));
	if (now.number && port_is_up(before) && !port_is_up(&now))
		recheck_note_change(collector, port, INCIDENT_LINK_CHANGED, "its link went down");
	else if (now.number && !port_is_up(before) && port_is_up(&now))
		recheck_note_change(collector, port, INCIDENT_LINK_CHANGED, "its link came up");
	else if (now.lid != before->lid)
		recheck_note_change(
			collector, port, INCIDENT_LID_CHANGED,
			label_printf("its LID changed from %u to %u", before->lid, now.lid).text);
	else if (now.peer != NONE && on_switch(fabric, port) &&
		 !has_flag(collector, port, PEER_IS_BROKEN))
		ask_briefly(collector, &same_peer, port);
}

static const struct query_type same_port = { IB_SMI_DIRECT_CLASS, IB_ATTR_PORT_INFO,
					     .prepare = prepare_for_port, .finish = finish_port };

void recheck_port(struct collector *collector, uint32_t port)
{
	if (has_flag(collector, port, INFO_READ))
		ask_briefly(collector, &same_port, port);
}

static void recheck_once(struct collector *collector, uint32_t port)
{
	if (port == NONE || has_flag(collector, port, RECHECKED))
		return;
	set_flag(collector, port, RECHECKED);
	recheck_port(collector, port);
}

static void recheck_end_port(struct collector *collector, uint32_t port)
{
	uint32_t end_port = end_port_of(collector->fabric, port);

	recheck_once(collector, end_port);
	recheck_once(collector, peer_of(collector->fabric, end_port));
}

static void finish_switch(void *context, const struct query *query, const struct reply *reply)
{
	struct collector *collector = context;

	if (reply->outcome == OUTCOME_ANSWERED &&
	    decode_switch_info(reply->payload).port_state_changed)
		for_each_port_of(collector->fabric, query->device, port)
			recheck_once(collector, port);
}

static const struct query_type switch_changed = { IB_SMI_DIRECT_CLASS, IB_ATTR_SWITCH_INFO,
						  .prepare = prepare_for_node,
						  .finish = finish_switch };

static void recheck_nodes(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;
	/* A subnet manager that reassigns LIDs changes most of them, so a sample will show it. */
	uint32_t sample_step = fabric->nodes->len / LID_SAMPLES + 1;

	for_each_node(fabric, node) {
		const struct node_progress *progress = node_progress(collector, node);
		uint32_t port = node_main_port(fabric, node);

		if (on_switch(fabric, port) && !progress->switch_info.port_state_changed)
			ask_briefly(collector, &switch_changed, port);
		if (node % sample_step == 0)
			recheck_once(collector, port);
		/* An adapter whose cable moved was seen twice, like a clone. */
		if (progress->next_clone != NONE) {
			recheck_end_port(collector, port);
			recheck_end_port(collector, node_main_port(fabric, progress->next_clone));
		}
	}
}

bool recheck_fabric(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;
	g_autofree uint32_t *shared_lids = fabric_shared_lids(fabric);

	recheck_nodes(collector);
	for_each_port(fabric, port)
		if (port_progress(collector, port)->lost || shared_lids[port] != NONE)
			recheck_once(collector, port);
	for (guint i = 0; i < collector->unanswered->len; i++)
		recheck_end_port(collector,
				 g_array_index(collector->unanswered, struct query, i).subject);
	return collector_run(collector);
}

static bool has_switch_clones(const struct collector *collector)
{
	for_each_node(collector->fabric, node)
		if (node_at(collector->fabric, node)->type == NODE_SWITCH &&
		    node_progress(collector, node)->next_clone != NONE)
			return true;
	return false;
}

void recheck_record_changes(struct collector *collector)
{
	struct fabric *fabric = collector->fabric;
	g_autofree bool *recorded = g_new0(bool, fabric->ports->len);
	unsigned count = 0;

	if (collector->wary_of_clones && !has_switch_clones(collector))
		g_array_append_val(collector->changes, collector->first_conflict);
	for (guint i = 0; i < collector->changes->len; i++) {
		const struct scan_change *change =
			&g_array_index(collector->changes, struct scan_change, i);
		uint32_t node = GPOINTER_TO_UINT(g_hash_table_lookup(collector->first_with_guid,
								     &change->guid)) -
				1;

		if (node == NONE || change->port_number > node_at(fabric, node)->port_count)
			continue;

		uint32_t port = port_index(fabric, node, change->port_number);

		if (!recorded[port])
			fabric_add_incident(fabric,
					    (struct incident){ .kind = change->kind,
							       .port = port,
							       .detail = change->detail.text });
		recorded[port] = true;
		count++;
	}
	if (collector->changes->len && !count)
		fabric_add_incident(fabric,
				    (struct incident){ .kind = INCIDENT_LINK_CHANGED,
						       .port = fabric->origin,
						       .detail = "part of the fabric went away" });
}
