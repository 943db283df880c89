#pragma once

/* ibdiagnet's stages, which are the rows of its Summary, and the steps within them. */

#include <stdint.h>

/* In the order in which they run. */
enum stage {
	STAGE_DISCOVERY,
	STAGE_LIDS,
	STAGE_LINKS,
	STAGE_MANAGERS,
	STAGE_COUNTERS,
	STAGE_NODES_INFO,
	STAGE_RATES,
	STAGE_ALIAS_GUIDS,
	STAGE_VIRTUALIZATION,
	STAGE_PARTITIONS,
	STAGE_TEMPERATURE,
	STAGE_ROUTERS,
	STAGE_ROUTING,
	STAGE_TOPOLOGY,
	STAGE_RAILS,
	STAGE_PHY,
	STAGE_CABLES,
	STAGE_LEFT_OUT,
	STAGE_REPORTS,
	STAGE_COUNT,
};

/* A step ends in a line "TITLE finished ...", and its events are a section of the db_csv. */
enum stage_step {
	STEP_DISCOVER,
	STEP_DUPLICATE_GUIDS,
	STEP_DUPLICATE_NAMES,
	STEP_LIDS,
	STEP_LINKS,
	STEP_MANAGERS_READ,
	STEP_MANAGERS,
	STEP_COUNTERS_CLEAR,
	STEP_COUNTERS_READ,
	STEP_COUNTERS_REREAD,
	STEP_COUNTER_VALUES,
	STEP_COUNTER_OVERFLOWS,
	STEP_COUNTER_RISES,
	STEP_COUNTER_FALLS,
	STEP_BER_TEST,
	STEP_FIRMWARE,
	STEP_SPEED,
	STEP_WIDTH,
	STEP_ALIAS_GUIDS_READ,
	STEP_PARTITIONS_READ,
	STEP_PARTITIONS,
	STEP_TEMPERATURE,
	STEP_PATHS,
	STEP_MULTICAST,
	STEP_CREDIT_LOOPS,
	STEP_TOPOLOGY,
	STEP_RAILS,
	STEP_PHY_RESET,
	STEP_RAW_BER,
	STEP_EFFECTIVE_BER,
	STEP_SYMBOL_BER,
	STEP_CABLES,
	STEP_LEFT_OUT,
	STEP_COUNT,
};

struct stage_info {
	const char *title;
	const char *skip_name; /* for --skip, or NULL */
	const char *unchecked; /* what ibdiagnet checks here and ibvet may not, or NULL */
	const char *value; /* a plugin's value with which ibvet does, or NULL */
};

struct step_info {
	enum stage stage;
	const char *title;
	const char *skip_name;
};

extern const struct stage_info stage_infos[STAGE_COUNT];
extern const struct step_info step_infos[STEP_COUNT];
