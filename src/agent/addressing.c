#include "agent/addressing.h"

#include <string.h>

enum {
	FULL_MEMBER = 0x8000,
	PARTITION_BITS = 0x7fff,
	HOP_LIMIT = 64,
	/*
	 * Four tries of 4.096 us << 18, or 1.07 s. That outlasts the queues of a link of a few
	 * Mbit/s, and still gives up soon on a cut cable.
	 */
	ACK_TIMEOUT = 18,
	RETRIES = 3,
	/* A receiver that has run out of buffers is asked again every 0.64 ms, without end. */
	NOT_READY_TIMER = 12,
	NOT_READY_RETRIES = 7,
};

#define PARTITION_CURE                                                                      \
	"make both ports members of one partition, and at least one a full member, in the " \
	"subnet manager's partitions.conf; or name another partition with --pkey"

static bool is_infiniband(const struct port_facts *port)
{
	return port->attr.link_layer != IBV_LINK_LAYER_ETHERNET;
}

/* The place of a partition's key, the full member's if there are both; or -1. */
static int find_pkey(const uint16_t *pkeys, unsigned count, uint16_t pkey)
{
	int found = -1;

	for (unsigned i = 0; i < count; i++) {
		if (pkeys[i] == (pkey | FULL_MEMBER))
			return i;
		if (pkeys[i] == (pkey & PARTITION_BITS) && found < 0)
			found = i;
	}
	return found;
}

static bool offer_pkeys(const struct port_facts *port, uint16_t wanted, struct qp_address *own,
			struct end_failure *failure)
{
	unsigned count = port->attr.pkey_tbl_len;

	own->pkey_count = 0;
	for (unsigned i = 0; i < count && own->pkey_count < MAX_OFFERED_PKEYS; i++) {
		uint16_t partition = port->pkeys[i] & PARTITION_BITS;

		if (partition && (!wanted || partition == wanted) &&
		    find_pkey(port->pkeys, count, partition) == (int)i)
			own->pkeys[own->pkey_count++] = port->pkeys[i];
	}
	if (own->pkey_count)
		return true;
	if (!wanted)
		return failure_set(failure, CAUSE_LOCAL, "ibv_query_pkey", 0, PARTITION_CURE,
				   "%s port %u is in no partition", port->device, port->number);
	return failure_set(failure, CAUSE_LOCAL, "ibv_query_pkey", 0,
			   is_infiniband(port) ? PARTITION_CURE
					       : "leave out --pkey: RoCE has no partitions",
			   "%s port %u has no P_Key 0x%04x or 0x%04x", port->device, port->number,
			   wanted, wanted | FULL_MEMBER);
}

static bool is_ipv4(const union ibv_gid *gid)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };

	return !memcmp(gid->raw, mapped, sizeof(mapped));
}

static bool is_link_local(const union ibv_gid *gid)
{
	if (is_ipv4(gid))
		return gid->raw[12] == 169 && gid->raw[13] == 254;
	return gid->raw[0] == 0xfe && (gid->raw[1] & 0xc0) == 0x80;
}

/* Higher for a GID that is likelier to reach other hosts; 0 for one that will not do. */
static int gid_merit(const struct port_facts *port, const struct ibv_gid_entry *entry,
		     unsigned roce_version)
{
	bool is_v2 = entry->gid_type == IBV_GID_TYPE_ROCE_V2;

	if (entry->port_num != port->number || entry->gid_index > UINT8_MAX)
		return 0;
	if (is_infiniband(port))
		return entry->gid_index == 0;
	if (roce_version && is_v2 != (roce_version == 2))
		return 0;
	return 1 + 4 * is_v2 + 2 * !is_link_local(&entry->gid) + is_ipv4(&entry->gid);
}

static bool offer_gid(const struct port_facts *port, unsigned roce_version, struct qp_address *own,
		      struct end_failure *failure)
{
	static const char *const kinds[] = { "", "RoCE v1 ", "RoCE v2 " };
	int best = 0;

	for (size_t i = 0; i < port->gid_count; i++) {
		const struct ibv_gid_entry *entry = &port->gids[i];
		int merit = gid_merit(port, entry, roce_version);

		if (merit > best) {
			best = merit;
			own->gid = entry->gid;
			own->gid_index = entry->gid_index;
			own->gid_type = is_infiniband(port) ? IBV_GID_TYPE_IB : entry->gid_type;
		}
	}
	if (best)
		return true;
	if (is_infiniband(port))
		return failure_set(failure, CAUSE_LOCAL, "ibv_query_gid_table", 0,
				   "give the port a GUID; a virtual function gets it from its host",
				   "%s port %u has no GID", port->device, port->number);
	return failure_set(failure, CAUSE_LOCAL, "ibv_query_gid_table", 0,
			   "give the port's network interface an IP address, or ask for a RoCE "
			   "version that 'ibv_devinfo -v' lists",
			   "%s port %u has no %sGID", port->device, port->number,
			   kinds[roce_version]);
}

static bool offer_lid(const struct port_facts *port, unsigned path_bits, struct qp_address *own,
		      struct end_failure *failure)
{
	if (!port->attr.lid)
		return failure_set(failure, CAUSE_LOCAL, "ibv_query_port", 0,
				   "check the subnet manager with 'ibvet sm'",
				   "%s port %u has no LID", port->device, port->number);
	if (path_bits >> port->attr.lmc)
		return failure_set(failure, CAUSE_LOCAL, "ibv_query_port", 0,
				   "use lower path bits, or raise the subnet manager's LMC",
				   "path bits %u are beyond the LMC of %s port %u, which is %u",
				   path_bits, port->device, port->number, port->attr.lmc);
	own->lid = port->attr.lid + path_bits;
	return true;
}

bool addressing_offer(const struct port_facts *port, const struct traffic *traffic,
		      struct qp_address *own, struct end_failure *failure)
{
	if (port->attr.state != IBV_PORT_ACTIVE && port->attr.state != IBV_PORT_ACTIVE_DEFER)
		return failure_set(failure, CAUSE_LOCAL, "ibv_query_port", 0,
				   port->attr.state == IBV_PORT_DOWN
					   ? "check the cable, and that both its ports are enabled"
					   : "check the subnet manager with 'ibvet sm'",
				   "%s port %u is not active: its state is %s", port->device,
				   port->number, ibv_port_state_str(port->attr.state));
	if (traffic->bytes > port->attr.max_msg_sz)
		return failure_set(
			failure, CAUSE_LOCAL, "ibv_query_port", 0, "use a smaller --size",
			"a message of %u bytes is above max_msg_sz of %s port %u, "
			"which is %u",
			traffic->bytes, port->device, port->number, port->attr.max_msg_sz);

	own->mtu = port->attr.active_mtu;
	while (traffic->mtu && own->mtu > IBV_MTU_256 && bytes_of_mtu(own->mtu) > traffic->mtu)
		own->mtu--;
	own->needs_grh = !is_infiniband(port) || port->attr.flags & IBV_QPF_GRH_REQUIRED;
	own->reads_as_target = MIN(port->reads_as_target, UINT8_MAX);
	return (!is_infiniband(port) || offer_lid(port, traffic->path_bits, own, failure)) &&
	       offer_pkeys(port, traffic->pkey, own, failure) &&
	       offer_gid(port, traffic->roce_version, own, failure);
}

/*
 * Of the partitions in which the two can talk: one where both are full members, then the one
 * nearest the top of their tables, then the lowest. That is the same seen from either end.
 */
static bool agree_on_pkey(const struct qp_address *own, const struct qp_address *peer,
			  uint16_t *pkey, struct end_failure *failure)
{
	uint32_t lowest_cost = UINT32_MAX;
	uint16_t both_limited = 0;

	for (unsigned i = 0; i < own->pkey_count; i++) {
		uint16_t ours = own->pkeys[i];
		int place = find_pkey(peer->pkeys, peer->pkey_count, ours);

		if (place < 0)
			continue;

		uint16_t theirs = peer->pkeys[place];
		uint32_t cost = !(ours & theirs & FULL_MEMBER) << 24 | (i + place) << 16 |
				(ours & PARTITION_BITS);

		if (!((ours | theirs) & FULL_MEMBER)) {
			both_limited = ours;
		} else if (cost < lowest_cost) {
			lowest_cost = cost;
			*pkey = ours;
		}
	}
	if (lowest_cost < UINT32_MAX)
		return true;
	if (both_limited)
		return failure_set(failure, CAUSE_PATH, "ibv_query_pkey", 0, PARTITION_CURE,
				   "both ports are limited members of partition 0x%04x, and two "
				   "limited members cannot talk",
				   both_limited);
	return failure_set(failure, CAUSE_PATH, "ibv_query_pkey", 0, PARTITION_CURE,
			   "the two ports have no P_Key in common");
}

static const char *network_name(const struct qp_address *address)
{
	if (address->gid_type == IBV_GID_TYPE_IB)
		return "InfiniBand";
	if (address->gid_type == IBV_GID_TYPE_ROCE_V1)
		return "RoCE v1";
	return is_ipv4(&address->gid) ? "RoCE v2 over IPv4" : "RoCE v2 over IPv6";
}

static struct ibv_ah_attr path_to(const struct port_facts *port, const struct traffic *traffic,
				  const struct qp_address *own, const struct qp_address *peer)
{
	struct ibv_ah_attr path = { .port_num = port->number, .sl = traffic->service_level };

	if (is_infiniband(port)) {
		path.dlid = peer->lid;
		path.src_path_bits = traffic->path_bits;
	}
	if (own->needs_grh || peer->needs_grh ||
	    own->gid.global.subnet_prefix != peer->gid.global.subnet_prefix) {
		path.is_global = 1;
		path.grh = (struct ibv_global_route){ .dgid = peer->gid,
						      .sgid_index = own->gid_index,
						      .hop_limit = HOP_LIMIT };
	}
	return path;
}

bool addressing_plan(const struct port_facts *port, const struct traffic *traffic,
		     const struct qp_address *own, const struct qp_address *peer, unsigned queue,
		     struct transition plan[TRANSITION_COUNT], struct end_failure *failure)
{
	uint16_t pkey = 0;

	if (strcmp(network_name(own), network_name(peer)) != 0)
		return failure_set(failure, CAUSE_PATH, "ibv_query_gid_table", 0,
				   "pair ports of one link layer; give RoCE ports addresses of one "
				   "family",
				   "this port speaks %s, and its partner %s", network_name(own),
				   network_name(peer));
	if (!agree_on_pkey(own, peer, &pkey, failure))
		return false;

	plan[TO_INIT] = (struct transition){
		{ .qp_state = IBV_QPS_INIT,
		  .pkey_index = find_pkey(port->pkeys, port->attr.pkey_tbl_len, pkey),
		  .port_num = port->number,
		  .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ },
		IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
	};
	plan[TO_READY_TO_RECEIVE] = (struct transition){
		{ .qp_state = IBV_QPS_RTR,
		  .ah_attr = path_to(port, traffic, own, peer),
		  .path_mtu = MIN(own->mtu, peer->mtu),
		  .dest_qp_num = peer->queue_numbers[queue],
		  .rq_psn = peer->first_psn,
		  .max_dest_rd_atomic = own->reads_as_target,
		  .min_rnr_timer = NOT_READY_TIMER },
		IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	};
	plan[TO_READY_TO_SEND] = (struct transition){
		{ .qp_state = IBV_QPS_RTS,
		  .sq_psn = own->first_psn,
		  .max_rd_atomic = MIN(port->reads_as_initiator, peer->reads_as_target),
		  .timeout = ACK_TIMEOUT,
		  .retry_cnt = RETRIES,
		  .rnr_retry = NOT_READY_RETRIES },
		IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
			IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY,
	};
	return true;
}
