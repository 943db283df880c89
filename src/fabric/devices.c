#include "fabric/devices.h"

/* The IDs are those in mstflint's mlxfwops/lib/fw_ops.cpp and in pci.ids. */
static const struct device_family families[] = {
	{ "ConnectX-3", { 0x1003, 0x1007 }, .speed = SPEED_FDR },
	{ "Connect-IB", { 0x1011 }, .speed = SPEED_FDR },
	{ "ConnectX-4", { 0x1013 }, .speed = SPEED_EDR },
	{ "ConnectX-5", { 0x1017, 0x1019 }, .speed = SPEED_EDR },
	{ "ConnectX-6", { 0x101b }, .speed = SPEED_HDR, .half_rate_name = "HDR100" },
	{ "ConnectX-7", { 0x1021 }, .speed = SPEED_NDR, .half_rate_name = "NDR200" },
	{ "ConnectX-8", { 0x1023 }, .speed = SPEED_XDR },
	{ "BlueField", { 0xa2d0, 0xa2d1, 0xa2d2 }, .speed = SPEED_EDR },
	{ "BlueField-2",
	  { 0xa2d4, 0xa2d5, 0xa2d6 },
	  .speed = SPEED_HDR,
	  .half_rate_name = "HDR100" },
	{ "BlueField-3",
	  { 0xa2da, 0xa2db, 0xa2dc },
	  .speed = SPEED_NDR,
	  .half_rate_name = "NDR200" },
	{ "SwitchX", { 0xc738 }, .speed = SPEED_FDR, .ports = 36, .cages = 36 },
	{ "Switch-IB", { 0xcb20 }, .speed = SPEED_EDR, .ports = 36, .cages = 36 },
	{ "Switch-IB 2", { 0xcf08 }, .speed = SPEED_EDR, .ports = 36, .cages = 36 },
	{ "Quantum", { 0xd2f0 }, .speed = SPEED_HDR, .ports = 40, .cages = 40, .can_split = true },
	{ "Quantum-2",
	  { 0xd2f2 },
	  .speed = SPEED_NDR,
	  .ports = 64,
	  .cages = 32,
	  .can_split = true },
	{ "Quantum-3", { 0xd2f4 }, .speed = SPEED_XDR, .ports = 144, .cages = 72 },
};

/* As mlxfwmanager prints them. A board that another maker sells has a PSID of that maker's. */
static const struct {
	const char *psid;
	enum board_rate rate;
} boards[] = {
	{ "MT_0000000222", BOARD_HALF_RATE }, /* MCX653105A-ECAT */
	{ "MT_0000000223", BOARD_FULL_RATE }, /* MCX653105A-HDAT */
	{ "MT_0000000834", BOARD_HALF_RATE }, /* MCX755106AS-HEAT */
	{ "MT_0000000838", BOARD_FULL_RATE }, /* MCX75310AAS-NEAT */
	{ "MT_0000000844", BOARD_HALF_RATE }, /* MCX75310AAS-HEAT */
};

const struct device_family *family_of(const struct node *node)
{
	/* Some dumps give no vendor. */
	if (!node->device_id || (node->vendor_id && node->vendor_id != VENDOR_MELLANOX))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(families[i].device_ids); j++)
			if (families[i].device_ids[j] == node->device_id)
				return &families[i];
	return NULL;
}

bool is_in_split_mode(const struct node *node)
{
	const struct device_family *family = node->type == NODE_SWITCH ? family_of(node) : NULL;

	/* The aggregation node's port may follow. */
	return family && family->can_split && node->port_count / 2 == family->ports;
}

enum board_rate board_rate_of(const struct node *node)
{
	for (size_t i = 0; node->psid && i < G_N_ELEMENTS(boards); i++)
		if (g_str_equal(node->psid, boards[i].psid))
			return boards[i].rate;
	return BOARD_UNKNOWN;
}
