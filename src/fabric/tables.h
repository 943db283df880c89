#pragma once

/* A switch's forwarding tables, as far as they were read. */

#include "fabric/adaptive.h"

enum {
	LIDS_PER_BLOCK = 64,
	UNICAST_BLOCKS = (MAX_UNICAST_LID + 1) / LIDS_PER_BLOCK,
	FIRST_MULTICAST_LID = MAX_UNICAST_LID + 1,
	SERVICE_LEVELS = 16,
	NO_ROUTE = 0xff,
	UNKNOWN_ROUTE = 0x100, /* that part of the table was not read */
};

/* Databases store this layout, and the next two. */
struct multicast_entry {
	uint8_t group[2]; /* the LID, big-endian */
	uint8_t ports[32]; /* a bit for each */
};

/* The virtual lane of each service level, from one port to another. */
struct lane_map {
	uint8_t in, out;
	uint8_t lanes[SERVICE_LEVELS];
};

/* The service level that the subnet manager gives a path from a host on this switch. */
struct path_level {
	uint8_t lids[4]; /* the source's and the destination's, big-endian */
	uint8_t level;
};

/* A way through a switch, by indices of ports. */
struct turn {
	uint32_t entry, exit;
};

/* A path from one end port to a LID of another. */
struct path_ends {
	uint32_t source, destination;
	unsigned lid;
};

struct switch_tables {
	GByteArray *unicast; /* the exit port by LID; those past its end have NO_ROUTE */
	uint8_t unread[UNICAST_BLOCKS / 8]; /* a bit for each block of it */
	GArray *multicast; /* of the groups that leave by any port */
	GArray *lane_maps;
	GArray *path_levels;
	struct adaptive_tables adaptive;
	bool has_multicast; /* all of that table is known */
	bool is_adaptive; /* packets may leave by other ports than the table's */
};

/* Made, with nothing read, on first use. */
struct switch_tables *tables_for(struct fabric *fabric, uint32_t node);
void tables_free(struct switch_tables *tables);

/* Marks as read the blocks from `first` up to but not including `end`. */
void tables_mark_read(struct switch_tables *tables, unsigned first, unsigned end);
void tables_set_route(struct switch_tables *tables, unsigned lid, unsigned port);
/* Adds a port to the group's entry, which is quick if that is the last one or new. */
void tables_add_multicast(struct switch_tables *tables, unsigned group, unsigned port);

/* Whether all of the unicast table was read. `tables` may be NULL. */
bool tables_are_whole(const struct switch_tables *tables);

/* A port number, NO_ROUTE or UNKNOWN_ROUTE. `tables` may be NULL. */
static inline unsigned tables_route(const struct switch_tables *tables, unsigned lid)
{
	unsigned block = lid / LIDS_PER_BLOCK;

	if (!tables || tables->unread[block / 8] >> block % 8 & 1)
		return UNKNOWN_ROUTE;
	return lid < tables->unicast->len ? tables->unicast->data[lid] : NO_ROUTE;
}

static inline unsigned multicast_group(const struct multicast_entry *entry)
{
	return entry->group[0] << 8 | entry->group[1];
}

static inline bool multicast_leaves_by(const struct multicast_entry *entry, unsigned port)
{
	return entry->ports[port / 8] >> port % 8 & 1;
}

/* The lane, or -1 if that map was not read. */
int tables_lane(const struct switch_tables *tables, unsigned in, unsigned out,
		unsigned service_level);

void tables_add_path_level(struct switch_tables *tables, unsigned source_lid, unsigned lid,
			   unsigned service_level);
/* The service level, or -1 if it was not read. */
int tables_path_level(const struct switch_tables *tables, unsigned source_lid, unsigned lid);

static inline bool routes_adaptively(const struct node *node)
{
	return node->tables && node->tables->is_adaptive;
}

static inline bool has_trusted_groups(const struct node *node)
{
	return routes_adaptively(node) && node->tables->adaptive.state == GROUPS_TRUSTED;
}

/* It left the question unanswered whether it routes adaptively. */
static inline bool lacks_adaptive_info(const struct node *node)
{
	return node->tables && !node->tables->is_adaptive &&
	       node->tables->adaptive.state == GROUPS_UNANSWERED;
}

/* Packets may leave it by ports that are not known. */
static inline bool has_unknown_groups(const struct node *node)
{
	return lacks_adaptive_info(node) || (routes_adaptively(node) && !has_trusted_groups(node));
}

/* NULL if the LID has no group there, or none that can be trusted. */
static inline const struct port_group *group_of(const struct node *node, unsigned lid)
{
	return routes_adaptively(node) ? adaptive_group(&node->tables->adaptive, lid) : NULL;
}

/* Whether a packet for this LID may leave by another port than the static table's. */
bool may_choose_port(const struct node *node, unsigned lid);
