#include "fabric/tables.h"

#include <string.h>

struct switch_tables *tables_for(struct fabric *fabric, uint32_t node)
{
	struct switch_tables *tables = node_at(fabric, node)->tables;

	if (tables)
		return tables;
	tables = node_at(fabric, node)->tables = g_new0(struct switch_tables, 1);
	tables->unicast = g_byte_array_new();
	tables->multicast = g_array_new(false, true, sizeof(struct multicast_entry));
	tables->lane_maps = g_array_new(false, true, sizeof(struct lane_map));
	tables->path_levels = g_array_new(false, true, sizeof(struct path_level));
	tables->adaptive.info = g_byte_array_new();
	tables->adaptive.lid_groups = g_byte_array_new();
	tables->adaptive.groups = g_array_new(false, true, sizeof(struct port_group));
	memset(tables->unread, 0xff, sizeof(tables->unread));
	return tables;
}

void tables_free(struct switch_tables *tables)
{
	if (!tables)
		return;
	g_byte_array_unref(tables->unicast);
	g_array_unref(tables->multicast);
	g_array_unref(tables->lane_maps);
	g_array_unref(tables->path_levels);
	g_byte_array_unref(tables->adaptive.info);
	g_byte_array_unref(tables->adaptive.lid_groups);
	g_array_unref(tables->adaptive.groups);
	g_free(tables);
}

void tables_mark_read(struct switch_tables *tables, unsigned first, unsigned end)
{
	for (unsigned block = first; block < end; block++)
		tables->unread[block / 8] &= ~(1U << block % 8);
}

bool tables_are_whole(const struct switch_tables *tables)
{
	static const uint8_t none[sizeof(tables->unread)];

	return tables && !memcmp(tables->unread, none, sizeof(none));
}

void tables_set_route(struct switch_tables *tables, unsigned lid, unsigned port)
{
	guint length = tables->unicast->len;

	if (lid >= length) {
		g_byte_array_set_size(tables->unicast, (lid / LIDS_PER_BLOCK + 1) * LIDS_PER_BLOCK);
		memset(tables->unicast->data + length, NO_ROUTE, tables->unicast->len - length);
	}
	tables->unicast->data[lid] = port;
}

void tables_add_multicast(struct switch_tables *tables, unsigned group, unsigned port)
{
	GArray *entries = tables->multicast;
	guint at = entries->len;

	while (at &&
	       multicast_group(&g_array_index(entries, struct multicast_entry, at - 1)) > group)
		at--;
	if (!at ||
	    multicast_group(&g_array_index(entries, struct multicast_entry, at - 1)) != group)
		g_array_insert_vals(
			entries, at++,
			&(struct multicast_entry){ .group = { group >> 8, group & 0xff } }, 1);
	g_array_index(entries, struct multicast_entry, at - 1).ports[port / 8] |= 1U << port % 8;
}

int tables_lane(const struct switch_tables *tables, unsigned in, unsigned out,
		unsigned service_level)
{
	for (guint i = 0; tables && i < tables->lane_maps->len; i++) {
		const struct lane_map *map = &g_array_index(tables->lane_maps, struct lane_map, i);

		if (map->in == in && map->out == out)
			return map->lanes[service_level] & 0xf;
	}
	return -1;
}

static struct path_level path_level_of(unsigned source_lid, unsigned lid, unsigned service_level)
{
	return (struct path_level){ { source_lid >> 8, source_lid & 0xff, lid >> 8, lid & 0xff },
				    service_level };
}

void tables_add_path_level(struct switch_tables *tables, unsigned source_lid, unsigned lid,
			   unsigned service_level)
{
	struct path_level path = path_level_of(source_lid, lid, service_level);

	g_array_append_val(tables->path_levels, path);
}

int tables_path_level(const struct switch_tables *tables, unsigned source_lid, unsigned lid)
{
	struct path_level wanted = path_level_of(source_lid, lid, 0);

	for (guint i = 0; tables && i < tables->path_levels->len; i++) {
		const struct path_level *path =
			&g_array_index(tables->path_levels, struct path_level, i);

		if (!memcmp(path->lids, wanted.lids, sizeof(wanted.lids)))
			return path->level & 0xf;
	}
	return -1;
}

bool may_choose_port(const struct node *node, unsigned lid)
{
	const struct port_group *group = group_of(node, lid);

	if (!group)
		return routes_adaptively(node) && tables_route(node->tables, lid) &&
		       (!has_trusted_groups(node) ||
			adaptive_group_number(&node->tables->adaptive, lid) != NO_GROUP);
	for_each_member(&group->ports, number)
		if (number != tables_route(node->tables, lid))
			return true;
	return !port_set_is_empty(&group->secondary);
}
