/*
 * Tells switches with one GUID apart. By the time this runs, every known switch has probed all of
 * its ports. A reply by a link that none of them saw from its own side is from a switch not yet
 * known.
 */
#include "collect/collector.h"

#include <infiniband/mad.h>

enum {
	MAX_CLONES = 64
};

static const struct peer_reply *waiting_at(const struct collector *collector, uint32_t port)
{
	uint32_t index = port_progress(collector, port)->peer_reply;

	return index && peer_reply_at(collector, index - 1)->waiting
		       ? peer_reply_at(collector, index - 1)
		       : NULL;
}

static bool sees(const struct collector *collector, uint32_t from, uint32_t port)
{
	const struct peer_reply *peer_reply = waiting_at(collector, from);

	return peer_reply && peer_reply->info.guid == node_of(collector->fabric, port)->guid &&
	       peer_reply->info.local_port == port_at(collector->fabric, port)->number;
}

/* A port whose own probe was lost cannot contradict what was seen of it. */
static bool saw_nothing(const struct collector *collector, uint32_t from, uint32_t port)
{
	return !waiting_at(collector, from) && (!has_flag(collector, from, INFO_READ) ||
						port_is_up(port_at(collector->fabric, from)));
}

static void link_if(struct collector *collector, const struct peer_reply *peer_reply,
		    bool (*fits)(const struct collector *, uint32_t far, uint32_t near))
{
	struct fabric *fabric = collector->fabric;
	const struct node_info *info = &peer_reply->info;

	for (uint32_t node = crawl_next_match(collector, info, NONE);
	     node != NONE && peer_of(fabric, peer_reply->port) == NONE;
	     node = crawl_next_match(collector, info, node)) {
		uint32_t far = port_index(fabric, node, info->local_port);

		if (peer_of(fabric, far) == NONE && fits(collector, far, peer_reply->port)) {
			fabric_link(fabric, peer_reply->port, far);
			set_flag(collector, peer_reply->port, PEER_CONFIRMED);
			set_flag(collector, far, PEER_CONFIRMED);
		}
	}
}

/* A port of this switch whose peer is certain, or NONE. */
static uint32_t confirmed_port_of(const struct collector *collector, uint32_t node)
{
	for_each_port_of(collector->fabric, node, port)
		if (peer_of(collector->fabric, port) != NONE)
			return port;
	return NONE;
}

static enum preparation prepare_clone_check(void *context, const struct query *query,
					    struct query_address *address, uint8_t *payload)
{
	struct collector *collector = context;
	uint32_t confirmed_port = confirmed_port_of(collector, query->device);

	if (confirmed_port == NONE)
		return UNNEEDED;
	address_peer(collector, confirmed_port, 0, address); /* for the key */
	if (!route_through(collector, peer_reply_at(collector, query->subject)->port,
			   &address->route) ||
	    !route_append(&address->route, port_at(collector->fabric, confirmed_port)->number))
		return UNNEEDED;
	return PREPARED;
}

static void finish_clone_check(void *context, const struct query *query, const struct reply *reply)
{
	struct collector *collector = context;
	struct peer_reply *peer_reply = peer_reply_at(collector, query->subject);

	if (reply->outcome != OUTCOME_ANSWERED)
		return;

	struct node_info info = decode_node_info(reply->payload);
	uint32_t confirmed_port = confirmed_port_of(collector, query->device);
	uint32_t beyond =
		port_at(collector->fabric, peer_of(collector->fabric, confirmed_port))->node;

	/* A neighbour that has clones itself proves nothing. */
	if (crawl_is_peer(collector, confirmed_port, &info) && info.guid != peer_reply->info.guid &&
	    crawl_next_match(collector, &info, NONE) == beyond &&
	    crawl_next_match(collector, &info, beyond) == NONE) {
		peer_reply->waiting = false;
		recheck_note_change(collector, peer_reply->port, INCIDENT_LINK_CHANGED,
				    "its link came up");
	}
}

/*
 * A cable that was plugged in a moment ago looks like a clone too. But a query that goes on through
 * the switch that replied and meets a known switch's neighbour has gone through that very switch.
 */
static const struct query_type clone_check = { IB_SMI_DIRECT_CLASS, IB_ATTR_NODE_INFO,
					       .passes_through = true,
					       .prepare = prepare_clone_check,
					       .finish = finish_clone_check };

static void adopt(struct collector *collector, uint32_t index)
{
	struct peer_reply *peer_reply = peer_reply_at(collector, index);
	struct node_info info = peer_reply->info;
	unsigned known = 0;

	for (uint32_t node = crawl_next_match(collector, &info, NONE); node != NONE;
	     node = crawl_next_match(collector, &info, node), known++)
		if (!peer_reply->clone_checks_sent)
			engine_ask(collector->engine, (struct query){ .query_type = &clone_check,
								      .device = node,
								      .subject = index,
								      .hurried = true });
	if (!peer_reply->clone_checks_sent) {
		peer_reply->clone_checks_sent = true;
		return;
	}
	peer_reply->waiting = false;
	if (known >= MAX_CLONES)
		crawl_note_broken_peer(collector, peer_reply->port,
				       "too many switches have its GUID");
	else
		crawl_add_node(collector, peer_reply->port, &info);
}

bool clones_resolve(struct collector *collector)
{
	g_autoptr(GHashTable) adopted = g_hash_table_new(g_int64_hash, g_int64_equal);

	for (guint i = 0; i < collector->peer_replies->len; i++)
		if (peer_reply_at(collector, i)->waiting)
			link_if(collector, peer_reply_at(collector, i), sees);
	for (guint i = 0; i < collector->peer_replies->len; i++) {
		struct peer_reply *peer_reply = peer_reply_at(collector, i);

		/*
		 * One new switch for each GUID at a time: the other replies may be from the same.
		 */
		if (!peer_reply->waiting || g_hash_table_contains(adopted, &peer_reply->info.guid))
			continue;
		link_if(collector, peer_reply, saw_nothing);
		if (peer_of(collector->fabric, peer_reply->port) != NONE) {
			peer_reply->waiting = false;
			continue;
		}
		g_hash_table_add(adopted, &peer_reply->info.guid);
		adopt(collector, i);
	}
	return g_hash_table_size(adopted) > 0;
}
