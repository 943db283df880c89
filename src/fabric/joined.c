#include "fabric/joined.h"

#include "fabric/devices.h"

/* A device without planes takes all of a cable at the first of its ports. */
static uint32_t far_lead(const struct fabric *fabric, uint32_t plane)
{
	uint32_t peer = peer_of(fabric, plane);

	if (peer == NONE || plane_of(fabric, peer))
		return lead_plane(fabric, peer);
	for_each_plane(fabric, plane, sibling) {
		uint32_t other = peer_of(fabric, sibling);

		if (other != NONE && !on_switch(fabric, plane) &&
		    node_of(fabric, other) == node_of(fabric, peer))
			return other;
	}
	return peer;
}

uint32_t cable_peer(const struct fabric *fabric, uint32_t port)
{
	uint32_t best = NONE;
	unsigned most = 0;

	for_each_plane(fabric, port, plane) {
		uint32_t far = far_lead(fabric, plane);
		unsigned count = 0;

		if (far == NONE || far == best)
			continue;
		for_each_plane(fabric, port, sibling)
			count += far_lead(fabric, sibling) == far;
		if (count > most) {
			most = count;
			best = far;
		}
	}
	return best;
}

/* All that a plane says of itself, and the lanes of all. */
static struct port join_port(const struct fabric *apart, uint32_t lead, uint32_t far)
{
	const struct port *own = port_at(apart, lead);
	struct port joined = *own;
	unsigned lanes = 0, count = 0;

	for_each_plane(apart, lead, index) {
		const struct port *plane = port_at(apart, index);

		if (plane->peer == NONE)
			continue;
		if (!count++)
			joined = *plane;
		lanes += plane->rate.lanes;
		joined.rate.speed = MIN(joined.rate.speed, plane->rate.speed);
		joined.state = MAX(joined.state, plane->state);
	}
	joined.node = own->node;
	joined.number = own->number;
	joined.raw = own->raw;
	joined.counters = own->counters;
	joined.peer = far;
	joined.rate.lanes = lanes;
	/* A plane's widths say nothing of the cable's, and a port supports its idle planes too. */
	if (count > 1) {
		unsigned all = planes_of(apart, lead).count;

		joined.enabled.widths = joined.enabled.widths && count == all ? 1U << lanes : 0;
		joined.supported.widths =
			joined.supported.widths ? 1U << MIN(lanes * all / count, FULL_LANES) : 0;
	}
	return joined;
}

static void join_cable(struct fabric *fabric, const struct fabric *apart, uint32_t lead)
{
	uint32_t far = cable_peer(apart, lead);

	if (far == NONE)
		return;
	if (plane_of(apart, far)) {
		*port_at(fabric, lead) =
			join_port(apart, lead, cable_peer(apart, far) == lead ? far : NONE);
		return;
	}
	*port_at(fabric, lead) = join_port(apart, lead, far);
	port_at(fabric, far)->peer = lead;
	if (!on_switch(apart, lead))
		port_at(fabric, far)->rate = port_at(fabric, lead)->rate;
}

static void join_ports(struct fabric *fabric, const struct fabric *apart)
{
	for_each_port(apart, port) {
		uint32_t peer = peer_of(apart, port);

		if (peer != NONE && (plane_of(apart, port) || plane_of(apart, peer) ||
				     link_joins_chips(apart, port)))
			port_at(fabric, port)->peer = NONE;
	}
	for_each_port(apart, port)
		if (plane_of(apart, port) && lead_plane(apart, port) == port)
			join_cable(fabric, apart, port);
}

static void add_counters(struct counters *sum, const struct counters *plane)
{
	for_each_counter(counter, COUNTER_COUNT)
		if (counter == COUNTER_LINK_DOWNED) /* each plane counts a drop of the cable */
			sum->value[counter] = MAX(sum->value[counter], plane->value[counter]);
		else if (!g_uint64_checked_add(&sum->value[counter], sum->value[counter],
					       plane->value[counter]))
			sum->value[counter] = UINT64_MAX;
	sum->known &= plane->known;
	sum->saturated |= plane->saturated;
	sum->implausible |= plane->implausible;
	sum->reading = MAX(sum->reading, plane->reading);
}

struct fabric fabric_apart(const struct fabric *fabric)
{
	struct fabric apart = *fabric;

	if (fabric->plane_ports) {
		apart.ports = fabric->plane_ports;
		apart.counters = fabric->plane_counters;
		apart.origin = fabric->plane_origin;
		apart.plane_ports = apart.plane_counters = NULL;
	}
	return apart;
}

void fabric_sum_counters(struct fabric *fabric)
{
	struct fabric apart = fabric_apart(fabric);

	if (!fabric->plane_ports)
		return;
	g_array_set_size(fabric->counters, 0);
	for_each_port(&apart, port) {
		bool is_first = true;

		port_at(fabric, port)->counters = NONE;
		if (lead_plane(&apart, port) != port)
			continue;
		for_each_plane(&apart, port, plane) {
			if (port_at(&apart, plane)->counters == NONE)
				continue;
			if (is_first)
				*fabric_counters_for(fabric, port) = *counters_of(&apart, plane);
			else
				add_counters(fabric_counters_for(fabric, port),
					     counters_of(&apart, plane));
			is_first = false;
		}
	}
}

void fabric_join(struct fabric *fabric)
{
	struct fabric apart = *fabric;

	if (!fabric->has_planes || fabric->plane_ports)
		return;
	fabric->plane_ports = apart.ports;
	fabric->plane_counters = apart.counters;
	fabric->ports = g_array_copy(apart.ports);
	fabric->counters = g_array_new(false, true, sizeof(struct counters));
	join_ports(fabric, &apart);
	fabric_sum_counters(fabric);
	if (fabric->origin != NONE)
		fabric->origin = lead_plane(&apart, fabric->origin);
	fabric->plane_origin = apart.origin;
}

void fabric_split(struct fabric *fabric)
{
	GArray *ports = fabric->plane_ports;

	if (!ports)
		return;
	g_array_append_vals(ports, port_at(fabric, ports->len), fabric->ports->len - ports->len);
	g_array_unref(fabric->ports);
	g_array_unref(fabric->counters);
	*fabric = fabric_apart(fabric);
}

struct fabric *joined_new(const struct fabric *fabric)
{
	struct fabric *joined = g_memdup2(fabric, sizeof(*fabric));

	fabric_join(joined);
	if (joined->ports == fabric->ports) {
		g_array_ref(joined->ports);
		g_array_ref(joined->counters);
	}
	return joined;
}

void joined_free(struct fabric *joined)
{
	g_array_unref(joined->ports);
	g_array_unref(joined->counters);
	g_free(joined);
}

void mark_all_planes(const struct fabric *fabric, bool *marks)
{
	for (uint32_t port = 0; fabric->has_planes && port < fabric->ports->len; port++)
		if (marks[port])
			for_each_plane(fabric, port, plane)
				marks[plane] = true;
}
