#pragma once

/* Subnet management attributes. No key that they carry is ever copied out. */

#include "fabric/fabric.h"

struct node_info {
	uint64_t guid, port_guid, system_guid;
	uint32_t vendor_id, revision;
	uint16_t device_id, pkey_count;
	uint8_t type, port_count;
	uint8_t local_port; /* where the query came in */
	uint8_t bytes[40];
};

struct node_info decode_node_info(uint8_t *payload);
/* Returns a static text that says why this NodeInfo is impossible, or NULL if it is valid. */
const char *node_info_flaw(const struct node_info *info, bool is_local);

void node_info_copy(const struct node_info *info, struct node *node);

/* `end_port` gives the capabilities: a switch's port 0, or NULL for an end port itself. */
void decode_port_info(uint8_t *payload, struct port *port, const struct port *end_port);
/* Returns how many GUIDs an end port can have. */
unsigned port_info_guid_count(uint8_t *payload);
void port_info_erase_key(uint8_t *payload);
/* Returns the number of the port through which the query came in. */
unsigned port_info_local_port(uint8_t *payload);

/* FDR10 reads as QDR in PortInfo; only Mellanox's ExtendedPortInfo tells them apart. */
bool may_be_fdr10(const struct node *node, const struct port *port);
bool has_mellanox_port_info(const struct node *node);
void decode_mellanox_port_info(uint8_t *payload, struct port *port);

/* What a Set of PortInfo is to change. A zero changes nothing. */
struct port_setting {
	uint8_t physical_state;
	uint16_t speeds; /* to enable, as in struct rate_set */
};

/*
 * Turns a PortInfo, just read with `m_key`, into the payload of a Set that changes nothing else.
 * `end_port` is never NULL here. Returns the attribute modifier.
 */
uint32_t encode_port_info(uint8_t *payload, unsigned number, const struct port *end_port,
			  uint64_t m_key, struct port_setting setting);
/* Turns an ExtendedPortInfo, just read, into the payload of a Set that changes only FDR10. */
void encode_mellanox_port_info(uint8_t *payload, uint16_t speeds);

struct switch_info {
	uint16_t enforced_pkey_count;
	uint16_t unicast_top; /* the highest LID that it forwards */
	uint16_t multicast_count, multicast_top; /* the top is 0 if the whole table is in use */
	bool has_linear_table;
	bool enhanced_port0;
	bool port_state_changed; /* and the subnet manager has not swept since */
};

struct switch_info decode_switch_info(uint8_t *payload);
void decode_sm_info(uint8_t *payload, struct manager *manager);
