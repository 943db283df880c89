#include "probe/links/adaptive_plan.h"

#include "base/each.h"
#include "fabric/tables.h"
#include "route/distance.h"
#include "route/ways.h"

enum {
	FAR_ROUNDS = 3,
	FURTHER_ROUNDS = 4,
};

bool is_adaptive_channel(const struct shape *shape, const struct fabric *fabric, uint32_t channel)
{
	return peer_of(fabric, channel) != NONE && link_joins_switches(fabric, channel) &&
	       (routes_adaptively(node_of(fabric, channel)) ||
		routes_adaptively(node_of(fabric, peer_of(fabric, channel)))) &&
	       !is_ungrouped_uplink(shape, fabric, channel);
}

uint32_t hub_end(const struct shape *shape, const struct fabric *fabric, uint32_t channel)
{
	return is_uplink(shape, fabric, peer_of(fabric, channel)) ? peer_of(fabric, channel)
								  : channel;
}

bool *adaptive_channels_in_reach(const struct link_tester *tester)
{
	const struct fabric *fabric = tester->prober->fabric;
	const struct shape *shape = tester->shape;
	g_autofree bool *is_above = g_new0(bool, fabric->nodes->len + 1);
	bool *in_reach = g_new0(bool, fabric->ports->len + 1);

	for_each_endpoint(tester->prober->probing, endpoint)
		if (endpoint_state_at(tester->prober, endpoint)->is_cabled)
			is_above[leaf_of(tester->prober, endpoint)] = true;
	for (unsigned tier = 1; tier < shape->tier_count; tier++)
		for_each_port(fabric, port)
			if (is_above[port_at(fabric, port)->node] && is_uplink(shape, fabric, port))
				is_above[switch_behind(fabric, port)] = true;
	for_each_port(fabric, channel)
		in_reach[channel] =
			is_adaptive_channel(shape, fabric, channel) &&
			(!shape->tier_count ||
			 is_above[port_at(fabric, hub_end(shape, fabric, channel))->node]);
	return in_reach;
}

uint32_t *groups_up_to(const struct link_tester *tester, unsigned tier)
{
	const struct fabric *fabric = tester->prober->fabric;
	const uint8_t *tier_of = tester->shape->tier_of;
	uint32_t *groups = g_new(uint32_t, fabric->nodes->len + 1);

	for_each_node(fabric, node)
		groups[node] = node;
	for (bool has_changed = tester->shape->tier_count; has_changed;) {
		has_changed = false;
		for_each_port(fabric, port) {
			uint32_t here = port_at(fabric, port)->node,
				 there = switch_behind(fabric, port);

			if (there == NONE || !on_switch(fabric, port) ||
			    tier_of[here] == tier_of[there] ||
			    MAX(tier_of[here], tier_of[there]) > tier ||
			    groups[there] >= groups[here])
				continue;
			groups[here] = groups[there];
			has_changed = true;
		}
	}
	return groups;
}

struct endpoint_position {
	uint32_t pod, leaf, endpoint;
};

static int compare_positions(const void *left, const void *right)
{
	const struct endpoint_position *a = left, *b = right;

	return COMPARE(a->pod, b->pod) ?: COMPARE(a->leaf, b->leaf) ?: COMPARE(a->endpoint, b->endpoint);
}

/* By pod and leaf, so that a partner half the list away lies across the top of the tree. */
static GArray *order_endpoints(const struct link_tester *tester)
{
	g_autofree uint32_t *pods = groups_up_to(tester, 2);
	GArray *positions = g_array_new(false, false, sizeof(struct endpoint_position));

	for_each_endpoint(tester->prober->probing, endpoint) {
		if (!endpoint_state_at(tester->prober, endpoint)->is_cabled ||
		    !is_testable(tester->prober, endpoint))
			continue;

		uint32_t leaf = leaf_of(tester->prober, endpoint);
		struct endpoint_position position = { pods[leaf], leaf, endpoint };

		g_array_append_val(positions, position);
	}
	g_array_sort(positions, compare_positions);
	return positions;
}

/* By node: whether its hosts' traffic may use a wanted channel. Free it. */
static bool *leaves_below(const struct fabric *fabric, const struct shape *shape,
			  const bool *wanted)
{
	g_autofree bool *is_done = g_new0(bool, fabric->nodes->len);
	bool *is_below = g_new0(bool, fabric->nodes->len);

	for_each_port(fabric, channel) {
		if (!wanted[channel] || !is_adaptive_channel(shape, fabric, channel))
			continue;

		uint32_t hub = port_at(fabric, hub_end(shape, fabric, channel))->node;
		g_autofree uint32_t *distances =
			is_done[hub] ? NULL : switch_distances(fabric, hub, NULL);

		is_done[hub] = true;
		for (uint32_t node = 0; distances && node < fabric->nodes->len; node++)
			is_below[node] |=
				!shape->tier_count || distances[node] == shape->tier_of[hub];
	}
	return is_below;
}

struct adaptive_planner {
	const struct prober *prober;
	GArray *positions;
	bool *is_below;
	GPtrArray *plan;
};

static const struct endpoint_position *position_at(const struct adaptive_planner *planner,
						   guint index)
{
	return &g_array_index(planner->positions, struct endpoint_position, index);
}

/* The switches spread every such flow over links that the others use too. */
static void add_flow(const struct adaptive_planner *planner, guint from, guint to, GArray *flows)
{
	const struct endpoint_position *a = position_at(planner, from),
				       *b = position_at(planner, to);
	struct flow flow = flow_between(planner->prober, a->endpoint, b->endpoint);

	flow.is_shared = true;
	if (a->leaf != b->leaf && (planner->is_below[a->leaf] || planner->is_below[b->leaf]))
		g_array_append_val(flows, flow);
}

static void add_round(struct adaptive_planner *planner, GArray *flows)
{
	if (flows->len)
		g_ptr_array_add(planner->plan, g_array_ref(flows));
}

/* `turn`, from 0 to 1, changes the partners, so that no weak link holds back every round. */
static void add_far_round(struct adaptive_planner *planner, double turn)
{
	g_autoptr(GArray) flows = flows_new();
	guint count = planner->positions->len, half = count / 2;

	for (guint i = 0; i < half; i++) {
		guint partner = count - half + (i + (guint)lround(turn * half)) % half;

		add_flow(planner, i, partner, flows);
		add_flow(planner, partner, i, flows);
	}
	add_round(planner, flows);
}

/* Within each pod, so that a leaf's links show without those above them. */
static void add_near_round(struct adaptive_planner *planner, bool goes_back)
{
	g_autoptr(GArray) flows = flows_new();

	for (guint first = 0, end; first < planner->positions->len; first = end) {
		guint widest = 0;

		end = first;
		for (guint leaf = first;
		     end < planner->positions->len &&
		     position_at(planner, end)->pod == position_at(planner, first)->pod;
		     end++) {
			leaf = position_at(planner, end)->leaf == position_at(planner, leaf)->leaf
				       ? leaf
				       : end;
			widest = MAX(widest, end - leaf + 1);
		}
		for (guint i = first; i < end; i++) {
			guint partner = first + (i - first + widest) % (end - first);

			add_flow(planner, goes_back ? partner : i, goes_back ? i : partner, flows);
		}
	}
	add_round(planner, flows);
}

/* The partners of chosen leaves also meet each other, or their links would only ever lag with
 * those. */
static void add_round_of_partners(struct adaptive_planner *planner)
{
	g_autofree bool *is_partner = g_new0(bool, planner->prober->endpoint_states->len + 1);

	for_each_item(GArray, planner->plan, flows)
		for (guint i = 0; i < flows->len; i++)
			is_partner[flow_at(flows, i)->from] = !planner->is_below[leaf_of(
				planner->prober, flow_at(flows, i)->from)];
	for (guint i = planner->positions->len; i--;)
		if (!is_partner[position_at(planner, i)->endpoint])
			g_array_remove_index(planner->positions, i);
	for (guint i = 0; i < planner->positions->len; i++)
		planner->is_below[position_at(planner, i)->leaf] = true;
	add_far_round(planner, 0);
}

static struct adaptive_planner planner_new(const struct link_tester *tester, const bool *wanted)
{
	return (struct adaptive_planner){
		tester->prober, order_endpoints(tester),
		leaves_below(tester->prober->fabric, tester->shape, wanted),
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)
	};
}

static GPtrArray *planner_finish(struct adaptive_planner *planner)
{
	g_array_unref(planner->positions);
	g_free(planner->is_below);
	return planner->plan;
}

GPtrArray *plan_adaptive(const struct link_tester *tester, const bool *wanted)
{
	struct adaptive_planner planner = planner_new(tester, wanted);

	for (unsigned round = 0; round < FAR_ROUNDS; round++)
		add_far_round(&planner, (double)round / FAR_ROUNDS);
	for (int goes_back = 0; goes_back < 2 && tester->shape->tier_count > 2; goes_back++)
		add_near_round(&planner, goes_back);
	add_round_of_partners(&planner);
	return planner_finish(&planner);
}

GPtrArray *plan_adaptive_again(const struct link_tester *tester, const bool *wanted)
{
	struct adaptive_planner planner = planner_new(tester, wanted);

	for (unsigned round = 1; round <= FURTHER_ROUNDS; round++)
		add_far_round(&planner, (double)(2 * round - 1) / (2 * FURTHER_ROUNDS));
	return planner_finish(&planner);
}
