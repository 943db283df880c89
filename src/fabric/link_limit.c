#include "fabric/link_limit.h"

#include "fabric/cages.h"

struct rate rate_within(struct rate rate, struct rate limit)
{
	return (struct rate){ .lanes = MIN(rate.lanes, limit.lanes ?: rate.lanes),
			      .speed = MIN(rate.speed, limit.speed ?: rate.speed) };
}

static bool has_end(const struct fabric *fabric, uint32_t port, enum split split)
{
	return port_split(fabric, port) == split ||
	       port_split(fabric, peer_of(fabric, port)) == split;
}

struct rate ports_limit(const struct fabric *fabric, uint32_t port)
{
	struct rate limit = rate_best_common(port_at(fabric, port)->supported,
					     port_at(fabric, peer_of(fabric, port))->supported);

	if (has_end(fabric, port, SPLIT_YES))
		limit.lanes = MIN(limit.lanes ?: HALF_LANES, HALF_LANES);
	return limit;
}

struct rate families_limit(const struct fabric *fabric, uint32_t port)
{
	const struct device_family *near = family_of(node_of(fabric, port));
	const struct device_family *far = family_of(node_of(fabric, peer_of(fabric, port)));

	if (!near || !far)
		return (struct rate){ 0 };
	return rate_within(
		(struct rate){ .lanes = FULL_LANES, .speed = MIN(near->speed, far->speed) },
		ports_limit(fabric, port));
}

bool link_may_be_split(const struct fabric *fabric, uint32_t port)
{
	return has_end(fabric, port, SPLIT_UNKNOWN);
}

const struct node *possible_half_rate_adapter(const struct fabric *fabric, uint32_t port)
{
	const struct node *ends[] = { node_of(fabric, port),
				      node_of(fabric, peer_of(fabric, port)) };
	const struct node *adapter = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		if (family_of(ends[i]) && family_of(ends[i])->half_rate_name &&
		    (!adapter || board_rate_of(ends[i]) == BOARD_HALF_RATE))
			adapter = ends[i];
	return adapter;
}

struct rate fit_to_board(const struct fabric *fabric, uint32_t port, struct rate rate)
{
	const struct node *adapter = possible_half_rate_adapter(fabric, port);

	if (!adapter || board_rate_of(adapter) != BOARD_HALF_RATE || rate.lanes <= HALF_LANES ||
	    rate.speed < family_of(adapter)->speed)
		return rate;
	if (link_rate(fabric, port).lanes > HALF_LANES)
		return (struct rate){ .lanes = FULL_LANES, .speed = family_of(adapter)->speed - 1 };
	return (struct rate){ .lanes = HALF_LANES, .speed = family_of(adapter)->speed };
}
