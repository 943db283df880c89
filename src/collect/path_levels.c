/* Asks the subnet administrator (SA) which service level a path has. */
#include "collect/collector.h"

#include "fabric/tables.h"

#include <infiniband/mad.h>

/* A PathRecord starts 8 bytes before the payload of other MADs. These are bytes of that payload. */
enum {
	DESTINATION_LID = 32,
	SOURCE_LID = 34,
	LEVEL = 45,
};

enum {
	BY_BOTH_LIDS = 1 << 4 | 1 << 5
};

static void put_lid(uint8_t *bytes, unsigned lid)
{
	bytes[0] = lid >> 8;
	bytes[1] = lid;
}

static enum preparation prepare(void *context, const struct query *query,
				struct query_address *address, uint8_t *payload)
{
	const struct fabric *fabric = ((struct collector *)context)->fabric;

	address->lid = port_at(fabric, end_port_of(fabric, fabric->origin))->sm_lid;
	put_lid(payload + DESTINATION_LID, query->block);
	put_lid(payload + SOURCE_LID, lid_of(fabric, query->subject));
	return is_unicast_lid(address->lid) ? PREPARED : UNNEEDED;
}

static void finish(void *context, const struct query *query, const struct reply *reply)
{
	struct fabric *fabric = ((struct collector *)context)->fabric;

	if (reply->outcome == OUTCOME_ANSWERED)
		tables_add_path_level(
			tables_for(fabric, port_at(fabric, peer_of(fabric, query->subject))->node),
			lid_of(fabric, query->subject), query->block, reply->payload[LEVEL] & 0xf);
}

static const struct query_type path_record = { IB_SA_CLASS, IB_SA_ATTR_PATHRECORD,
					       .component_mask = BY_BOTH_LIDS, .prepare = prepare,
					       .finish = finish };

/* All count against one device's window, so few are in flight, and a silent SA is soon let be. */
void path_levels_read(struct collector *collector, uint32_t source, unsigned lid)
{
	const struct fabric *fabric = collector->fabric;

	if (fabric->origin != NONE &&
	    collector->transport->opens_class(collector->transport, IB_SA_CLASS))
		engine_ask(collector->engine,
			   (struct query){ .query_type = &path_record,
					   .device = port_at(fabric, fabric->origin)->node,
					   .subject = source,
					   .block = lid });
}
