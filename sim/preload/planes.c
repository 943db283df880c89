#include "planes.h"

#include <endian.h>

enum {
	PORT_INFO_LID = 16,
	PORT_SELECT = 1,
	FRONT_PORTS = 144,
	NO_ROUTE = 0xff
};

static const struct port *plane_at(const struct port *port, int plane)
{
	return port - port->number + plane;
}

/* The first that has a LID, or that has a link as well. */
static const struct port *first_plane(const struct port *port, bool needs_link)
{
	for (int plane = 1; plane <= port->last_number; plane++)
		if (plane_at(port, plane)->lid && (plane_at(port, plane)->peer || !needs_link))
			return plane_at(port, plane);
	return port;
}

void planes_readdress(struct packet *question, const struct port *target,
		      const struct port *subject)
{
	if (run->is_manager || !is_adapter_plane(target))
		return;
	if (is_smp(question) && attribute_of(question) == SMP_PORT_INFO)
		put_be(question->mad + MAD_DATA + PORT_INFO_LID, 2, subject->lid);
	if (class_of(question) == CLASS_SMI_DIRECT)
		return;

	int plane = class_of(question) == CLASS_PERF ? question->mad[MAD_DATA + PORT_SELECT] : 0;
	bool is_linked = plane && plane <= target->last_number && plane_at(target, plane)->peer;

	question->header.lid =
		htobe16((is_linked ? plane_at(target, plane) : first_plane(target, true))->lid);
}

static int route_on(const struct port *chip, const struct port *adapter)
{
	int lid = plane_at(adapter, chip->plane)->lid;

	return lid ? ((const uint8_t *)fabric + chip->routes)[lid] : NO_ROUTE;
}

/* All planes take the first one's way, where they have its link. */
static int common_route(const struct port *chip, const struct port *adapter)
{
	int exit = route_on(on_first_chip(chip), adapter);

	return exit <= FRONT_PORTS && chip[exit].peer ? exit : route_on(chip, adapter);
}

int planes_route(const struct port *chip, uint64_t lid)
{
	if (lid >= UNICAST_LIDS)
		return NO_ROUTE;

	const struct port *owner = &fabric->ports[fabric->port_of_lid[lid]];

	if (!chip->plane || !is_adapter_plane(owner))
		return ((const uint8_t *)fabric + chip->routes)[lid];
	return owner == first_plane(owner, false) ? common_route(chip, owner) : NO_ROUTE;
}

void planes_amend(const struct packet *request, struct packet *reply, const struct port *subject)
{
	if (run->is_manager || !subject->plane)
		return;
	if (class_of(request) != CLASS_SMI_DIRECT)
		reply->header.lid = request->header.lid;
	if (!is_smp(request))
		return;
	if (attribute_of(request) == SMP_PORT_INFO && is_adapter_plane(subject))
		put_be(reply->mad + MAD_DATA + PORT_INFO_LID, 2, first_plane(subject, false)->lid);
	if (attribute_of(request) == SMP_UNICAST_TABLE && subject->on_switch)
		for (int i = 0; i < SMP_DATA_SIZE; i++)
			reply->mad[MAD_DATA + i] = planes_route(
				subject,
				get_be(request->mad + MAD_MODIFIER, 4) * SMP_DATA_SIZE + i);
}
