#pragma once

/*
 * A switch's adaptive routing. Each LID may have a group of ports, and a packet for it leaves by
 * any of those. Traffic that is not routed adaptively takes the port of the ordinary, static table.
 */

#include "fabric/fabric.h"
#include "fabric/port_set.h"

enum {
	ADAPTIVE_INFO_SIZE = 28, /* the part of ARInfo that has fields */
	MAX_GROUPS = 4096,
	NO_GROUP = 0xffff,
	UNREAD_GROUP = 0xfffe,
};

/* Databases store these numbers. */
enum group_state {
	GROUPS_UNREAD,
	GROUPS_TRUSTED, /* as far as they were read, they agree with the static table */
	GROUPS_UNANSWERED,
	GROUPS_DISAGREE,
	GROUPS_IN_SEVERAL_TABLES,
	GROUP_STATE_COUNT,
};

/* Databases store this layout. */
struct port_group {
	struct port_set ports; /* the first sub-group */
	struct port_set secondary; /* all further ones */
};

struct adaptive_tables {
	GByteArray *info; /* ARInfo, or empty if the switch gave none */
	GByteArray *lid_groups; /* a big-endian group number for each LID */
	GArray *groups; /* of struct port_group; empty unless a LID uses it */
	enum group_state state;
};

/* What the subnet manager sets alike in all switches. */
enum adaptive_setting {
	SETTING_ENABLED,
	SETTING_LEVELS,
	SETTING_STATIC_TRANSPORTS,
	SETTING_HASHED_LEVELS,
	SETTING_FAST_RECOVERY,
	SETTING_FAULT_NOTICES,
	ADAPTIVE_SETTING_COUNT,
};

/* Returns its value, or -1 if the switch does not tell, lacks the feature or does not use it. */
int adaptive_setting(const struct adaptive_tables *adaptive, enum adaptive_setting setting);
/* The reverse, into an ARInfo that is all zeros. */
void adaptive_encode(uint8_t *info, const int settings[ADAPTIVE_SETTING_COUNT]);
unsigned adaptive_sub_groups(const struct adaptive_tables *adaptive);

void adaptive_set_group(struct adaptive_tables *adaptive, unsigned lid, unsigned group);
/* Made empty on first use. */
struct port_group *adaptive_group_for(struct adaptive_tables *adaptive, unsigned group);
/* Returns the ports that are in any sub-group of any group. */
struct port_set adaptive_grouped_ports(const struct adaptive_tables *adaptive);

/* A group's number, NO_GROUP or UNREAD_GROUP. */
static inline unsigned adaptive_group_number(const struct adaptive_tables *adaptive, unsigned lid)
{
	const GByteArray *table = adaptive->lid_groups;
	size_t at = 2 * (size_t)lid;

	return at + 1 < table->len ? table->data[at] << 8 | table->data[at + 1] : UNREAD_GROUP;
}

/* NULL if the LID has no group, or none that can be trusted. */
static inline const struct port_group *adaptive_group(const struct adaptive_tables *adaptive,
						      unsigned lid)
{
	unsigned number = adaptive_group_number(adaptive, lid);

	return adaptive->state == GROUPS_TRUSTED && number < adaptive->groups->len
		       ? &g_array_index(adaptive->groups, struct port_group, number)
		       : NULL;
}
