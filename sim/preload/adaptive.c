/*
 * Each switch has one group for the hosts of each other switch. The layouts are those of
 * iba/ib_types.h and opensm/osm_advanced_routing.h in NVIDIA's OpenSM 5.24 (BSD licence).
 */
#include "adaptive.h"

#include <string.h>

#include "planes.h"

enum {
	SMP_GROUPS = 0xff21,
	SMP_GROUPS_OF_LIDS = 0xff23,
	ENTRY_SIZE = 4,
	MASK_SIZE = 32,
	STATE_FREE = 0x40,
	STATE_STATIC = 0x80,
	MOST_LINKS = 64,
};

void adaptive_note_sweep(struct port *port)
{
	const struct port *peer = &fabric->ports[port->peer];

	port->swept_peer =
		port->is_disabled || peer->is_disabled || peer->loses_all ? 0 : port->peer;
}

static unsigned route_of(const struct port *port0, uint64_t lid)
{
	return lid < UNICAST_LIDS ? ((const uint8_t *)fabric)[port0->routes + lid] : 0xff;
}

/* Port 0 of the switch behind a port, or NULL. */
static const struct port *switch_behind(const struct port *port)
{
	const struct port *peer = &fabric->ports[port->swept_peer];

	return peer->on_switch ? peer - peer->number : NULL;
}

/* By the static routes; MOST_LINKS if they do not get there. */
static unsigned links_to(const struct port *from, const struct port *leaf, unsigned lid)
{
	unsigned links = 0;

	for (; from && from != leaf && links < MOST_LINKS; links++)
		from = route_of(from, lid) <= from->last_number
			       ? switch_behind(from + route_of(from, lid))
			       : NULL;
	return from ? links : MOST_LINKS;
}

static unsigned first_host_lid(const struct port *leaf)
{
	for (unsigned number = 1; number <= leaf->last_number; number++) {
		const struct port *peer = &fabric->ports[leaf[number].swept_peer];

		if (!peer->on_switch && peer->lid)
			return peer->lid;
	}
	return 0;
}

static void fill_group(const struct port *port0, uint64_t group, uint8_t *mask)
{
	const struct port *leaf = &fabric->ports[group < GROUPS ? fabric->leaf_of_group[group] : 0];
	unsigned lid = first_host_lid(leaf);
	unsigned links = lid ? links_to(port0, leaf, lid) : 0;

	for (unsigned number = 1; links && number <= port0->last_number; number++) {
		const struct port *port = port0 + number;
		bool leads_nearer = links_to(switch_behind(port), leaf, lid) < links;

		if (port->grouping == GROUPED_ALWAYS ||
		    (port->grouping != GROUPED_NEVER && leads_nearer))
			mask[MASK_SIZE - 1 - number / 8] |= 1U << number % 8;
	}
}

static void fill_entry(const struct port *port0, uint64_t lid, uint8_t *entry)
{
	const struct port *owner =
		&fabric->ports[lid < UNICAST_LIDS ? fabric->port_of_lid[lid] : 0];

	if (is_adapter_plane(owner))
		owner += port0->plane - owner->plane;

	const struct port *peer = &fabric->ports[owner->peer];
	const struct port *leaf = peer - peer->number;
	bool has_group = !owner->on_switch && leaf != port0 && leaf->group;

	entry[0] = has_group ? STATE_FREE : STATE_STATIC;
	entry[1] = planes_route(port0, lid);
	put_be(entry + 2, 2, has_group ? leaf->group : 0);
}

bool adaptive_answer(const struct port *port0, const struct packet *request,
		     uint8_t data[SMP_DATA_SIZE])
{
	int attribute = attribute_of(request);
	uint64_t block = get_be(request->mad + MAD_MODIFIER, 4);
	size_t size = attribute == SMP_GROUPS ? MASK_SIZE : ENTRY_SIZE;
	size_t count = SMP_DATA_SIZE / size;

	if (!port0->is_adaptive || method_of(request) != METHOD_GET ||
	    (attribute != SMP_GROUPS && attribute != SMP_GROUPS_OF_LIDS))
		return false;
	memset(data, 0, SMP_DATA_SIZE);
	for (size_t i = 0; i < count; i++)
		if (attribute == SMP_GROUPS)
			fill_group(port0, block * count + i, data + i * size);
		else
			fill_entry(port0, block * count + i, data + i * size);
	return true;
}
