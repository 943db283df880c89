/* Reads the tables that ports hold: P_Keys and alias GUIDs. */
#include "collect/collector.h"

#include <infiniband/mad.h>

enum {
	BLOCK_SIZE = 64,
	PKEYS_PER_BLOCK = 32,
	GUIDS_PER_BLOCK = 8,
	MAX_BLOCKS = 64, /* far more than any device has; bounds what a lying one costs */
};

static enum preparation prepare_block(void *context, const struct query *query,
				      struct query_address *address, uint8_t *payload)
{
	struct collector *collector = context;
	const struct fabric *fabric = collector->fabric;

	address->modifier = query->block;
	if (query->query_type->attribute == IB_ATTR_PKEY_TBL && on_switch(fabric, query->subject))
		address->modifier |= (uint32_t)port_at(fabric, query->subject)->number << 16;
	return address_node(collector, query->subject, address);
}

static void finish_block(void *context, const struct query *query, const struct reply *reply)
{
	struct collector *collector = context;

	if (!collector_defer_if_lost(collector, query, reply) && reply->outcome == OUTCOME_ANSWERED)
		fabric_keep_raw(collector->fabric, query->subject,
				query->query_type->attribute == IB_ATTR_PKEY_TBL ? RAW_PKEYS
										 : RAW_ALIAS_GUIDS,
				query->block, reply->payload, BLOCK_SIZE);
}

static void give_up(struct collector *collector, const struct query *query)
{
	collector_note_gap(collector, query->subject,
			   query->query_type->attribute == IB_ATTR_PKEY_TBL ? "P_KeyTable"
									    : "GUIDInfo");
}

static const struct required_query pkeys = {
	.query_type = { IB_SMI_DIRECT_CLASS, IB_ATTR_PKEY_TBL, .prepare = prepare_block,
			.finish = finish_block },
	.give_up = give_up,
};

static const struct required_query alias_guids = {
	.query_type = { IB_SMI_DIRECT_CLASS, IB_ATTR_GUID_INFO, .prepare = prepare_block,
			.finish = finish_block },
	.give_up = give_up,
};

static void ask_blocks(struct collector *collector, const struct required_query *required,
		       uint32_t port, unsigned entries, unsigned per_block)
{
	for (unsigned block = 0; block * per_block < entries && block < MAX_BLOCKS; block++)
		collector_ask_block(collector, &required->query_type, port, block);
}

void port_tables_read(struct collector *collector)
{
	const struct fabric *fabric = collector->fabric;

	for_each_port(fabric, port) {
		const struct node_progress *node =
			node_progress(collector, port_at(fabric, port)->node);
		bool is_end_port = is_attached_end_port(fabric, port);

		if (!has_flag(collector, port, INFO_READ) ||
		    (!is_end_port && peer_of(fabric, port) == NONE))
			continue;
		if (collector->options->partitions)
			ask_blocks(collector, &pkeys, port,
				   is_end_port ? node->pkey_count
					       : node->switch_info.enforced_pkey_count,
				   PKEYS_PER_BLOCK);
		if (collector->options->alias_guids && is_end_port)
			ask_blocks(collector, &alias_guids, port, node->alias_guid_count,
				   GUIDS_PER_BLOCK);
	}
}
