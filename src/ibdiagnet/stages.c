#include "ibdiagnet/stages.h"

#include <stddef.h>

const struct stage_info stage_infos[STAGE_COUNT] = {
	[STAGE_DISCOVERY] = { "Discovery", NULL, NULL },
	[STAGE_LIDS] = { "Lids Check", "lids", NULL },
	[STAGE_LINKS] = { "Links Check", "links", NULL },
	[STAGE_MANAGERS] = { "Subnet Manager", "sm", NULL },
	[STAGE_COUNTERS] = { "Port Counters", "pm", NULL },
	[STAGE_NODES_INFO] = { "Nodes Information", "nodes_info", "firmware versions" },
	[STAGE_RATES] = { "Speed / Width checks", "speed_width_check", NULL },
	[STAGE_ALIAS_GUIDS] = { "Alias GUIDs", "aguid", "duplicates among alias GUIDs" },
	[STAGE_VIRTUALIZATION] = { "Virtualization", "virt", "virtual ports" },
	[STAGE_PARTITIONS] = { "Partition Keys", "pkey", "whether the two ends' P_Keys agree" },
	[STAGE_TEMPERATURE] = { "Temperature Sensing", "temp_sensing", "temperatures" },
	[STAGE_ROUTERS] = { "Routers", NULL, "routers' tables" },
	[STAGE_TOPOLOGY] = { "Topology Matching", NULL, NULL },
	[STAGE_REPORTS] = { "Post Reports Generation", NULL, NULL },
};

const struct step_info step_infos[STEP_COUNT] = {
	[STEP_DISCOVER] = { STAGE_DISCOVERY, "Fabric Discover", NULL },
	[STEP_DUPLICATE_GUIDS] = { STAGE_DISCOVERY, "Duplicated GUIDs detection", "dup_guids" },
	[STEP_DUPLICATE_NAMES] = { STAGE_DISCOVERY, "Duplicated Node Description detection",
				   "dup_node_desc" },
	[STEP_LIDS] = { STAGE_LIDS, "Lids Check", NULL },
	[STEP_LINKS] = { STAGE_LINKS, "Links Check", NULL },
	[STEP_MANAGERS_READ] = { STAGE_MANAGERS, "SM Info retrieving", NULL },
	[STEP_MANAGERS] = { STAGE_MANAGERS, "Subnet Manager Check", NULL },
	[STEP_COUNTERS_CLEAR] = { STAGE_COUNTERS, "Ports counters reset", NULL },
	[STEP_COUNTERS_READ] = { STAGE_COUNTERS, "Ports counters retrieving", NULL },
	[STEP_COUNTERS_REREAD] = { STAGE_COUNTERS, "Ports counters retrieving (second time)",
				   NULL },
	[STEP_COUNTER_VALUES] = { STAGE_COUNTERS, "Ports counters value Check", NULL },
	[STEP_COUNTER_OVERFLOWS] = { STAGE_COUNTERS, "Ports counters overflow value Check", NULL },
	[STEP_COUNTER_RISES] = { STAGE_COUNTERS, "Ports counters Difference Check (during run)",
				 NULL },
	[STEP_COUNTER_FALLS] = { STAGE_COUNTERS, "Ports counters delta check", NULL },
	[STEP_FIRMWARE] = { STAGE_NODES_INFO, "FW Check", NULL },
	[STEP_SPEED] = { STAGE_RATES, "Links Speed Check", NULL },
	[STEP_WIDTH] = { STAGE_RATES, "Links Width Check", NULL },
	[STEP_ALIAS_GUIDS_READ] = { STAGE_ALIAS_GUIDS, "Alias GUIDs retrieving", NULL },
	[STEP_PARTITIONS_READ] = { STAGE_PARTITIONS, "Partition Keys retrieving", NULL },
	[STEP_TOPOLOGY] = { STAGE_TOPOLOGY, "Topology Matching", NULL },
};
