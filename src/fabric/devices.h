#pragma once

/* What each family of adapter and switch can do. */

#include "fabric/fabric.h"

enum {
	FULL_LANES = 4,
	HALF_LANES = 2
};

struct device_family {
	const char *name;
	uint16_t device_ids[3];
	enum speed speed; /* the fastest, on FULL_LANES */
	/* Of an adapter: what its boards of half that rate are sold as, or NULL. */
	const char *half_rate_name;
	/* Of a switch, unsplit and without the ports for management and the aggregation node. */
	uint8_t ports, cages;
	bool can_split; /* in split mode, each port has two numbers */
};

/* NULL if the device is not in the table. */
const struct device_family *family_of(const struct node *node);
bool is_in_split_mode(const struct node *node);

enum board_rate {
	BOARD_UNKNOWN,
	BOARD_FULL_RATE,
	BOARD_HALF_RATE
};

/* How much of its family's rate the board has, by its PSID. */
enum board_rate board_rate_of(const struct node *node);
