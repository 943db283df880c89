#include "probe/pairs/subnets.h"

#include "probe/pairs/leaves.h"
#include "probe/round.h"

enum {
	/* Each try of a port that reaches nothing costs a timeout. */
	MOST_LONE_ANCHORS = 2,
	MOST_ANCHORS = 32,
};

/* The endpoints are in sets that are known to reach each other. */
struct reach_search {
	struct prober *prober;
	uint32_t *leaders;
	guint count;
};

static uint32_t set_of(const struct reach_search *search, uint32_t endpoint)
{
	return leader_of(search->leaders, endpoint);
}

static struct endpoint *endpoint_in(const struct reach_search *search, uint32_t index)
{
	return endpoint_at(search->prober->probing, index);
}

/* Joins the sets of the flows that arrive. Returns whether all that ran did. */
static bool try_flows(struct reach_search *search, GArray *flows)
{
	struct traffic traffic = leaf_traffic(search->prober);
	g_autofree bool *arrived = g_new0(bool, flows->len + 1);
	bool all_arrived = true;

	round_run_unrecorded(search->prober, &traffic, flows, arrived);
	for (guint i = 0; i < flows->len; i++) {
		const struct flow *flow = flow_at(flows, i);

		if (arrived[i])
			search->leaders[set_of(search, flow->from)] = set_of(search, flow->to);
		all_arrived &= !flow->failure;
	}
	return all_arrived;
}

/* Each endpoint with the one before it on its rail, in two rounds. */
static bool neighbours_reach(struct reach_search *search)
{
	guint rails = search->prober->probing->rails;
	bool all_arrived = true;

	for (guint parity = 0; parity < 2; parity++) {
		g_autoptr(GArray) flows = flows_new();
		g_autofree uint32_t *last = g_new0(uint32_t, rails);
		g_autofree guint *seen = g_new0(guint, rails);

		for (uint32_t endpoint = 0; endpoint < search->count; endpoint++) {
			unsigned rail = endpoint_in(search, endpoint)->rail;

			if (seen[rail]++ && seen[rail] % 2 == parity)
				flows_add(flows, last[rail], endpoint, 0);
			last[rail] = endpoint;
		}
		all_arrived &= try_flows(search, flows);
	}
	return all_arrived;
}

/* Returns each set's size, by its leader. The caller frees the array. */
static guint *count_sets(const struct reach_search *search)
{
	guint *sizes = g_new0(guint, search->count);

	for (uint32_t endpoint = 0; endpoint < search->count; endpoint++)
		sizes[set_of(search, endpoint)] += is_testable(search->prober, endpoint);
	return sizes;
}

/* Has one endpoint of each open set send to a member of the anchor's set. */
static void try_anchor(struct reach_search *search, uint32_t anchor, const guint *sizes,
		       bool *is_done)
{
	g_autoptr(GArray) members = members_new();
	g_autoptr(GArray) flows = flows_new();

	for (uint32_t endpoint = 0; endpoint < search->count; endpoint++)
		if (set_of(search, endpoint) == anchor && is_testable(search->prober, endpoint))
			g_array_append_val(members, endpoint);
	for (uint32_t set = 0; set < search->count; set++)
		if (sizes[set] && set != anchor && !is_done[set])
			flows_add(flows, set, member_at(members, flows->len % members->len), 0);
	try_flows(search, flows);
	is_done[set_of(search, anchor)] = true;
}

/* The largest open set takes in all that reach it, and is then a whole subnet. */
static void join_sets(struct reach_search *search)
{
	g_autofree bool *is_done = g_new0(bool, search->count);

	for (unsigned anchors = 0, lone = 0; anchors < MOST_ANCHORS && lone < MOST_LONE_ANCHORS;
	     anchors++) {
		g_autofree guint *sizes = count_sets(search);
		uint32_t anchor = NONE;

		for (uint32_t set = 0; set < search->count; set++)
			if (!is_done[set] && sizes[set] > (anchor == NONE ? 0 : sizes[anchor]))
				anchor = set;
		if (anchor == NONE)
			return;
		lone += sizes[anchor] == 1;
		try_anchor(search, anchor, sizes, is_done);
	}
}

/* Returns for each rail the set that most of its endpoints are in. The caller frees the array. */
static GArray *subnets_of_rails(const struct reach_search *search)
{
	GArray *subnets = members_new();

	for (unsigned rail = 0; rail < search->prober->probing->rails; rail++) {
		g_autofree guint *votes = g_new0(guint, search->count);
		uint32_t most = 0;

		for (uint32_t endpoint = 0; endpoint < search->count; endpoint++) {
			uint32_t set = set_of(search, endpoint);

			if (endpoint_in(search, endpoint)->rail == rail &&
			    ++votes[set] > votes[most])
				most = set;
		}
		g_array_append_val(subnets, most);
	}
	return subnets;
}

static bool host_is_on(const struct reach_search *search, uint32_t endpoint, unsigned rail)
{
	for (uint32_t other = 0; other < search->count; other++)
		if (endpoint_in(search, other)->rail == rail &&
		    endpoint_in(search, other)->host == endpoint_in(search, endpoint)->host)
			return true;
	return false;
}

/* The ports of a single host are paired with each other, so they may share a rail. */
static void move_to_own_subnet(struct reach_search *search, uint32_t endpoint, GArray *subnets)
{
	struct probing *probing = search->prober->probing;
	bool is_one_host = search->prober->request->targets->len == 1;
	uint32_t set = set_of(search, endpoint);
	unsigned rail = 0;

	while (rail < subnets->len && (member_at(subnets, rail) != set ||
				       (!is_one_host && host_is_on(search, endpoint, rail))))
		rail++;
	if (rail == subnets->len)
		g_array_append_val(subnets, set);
	endpoint_in(search, endpoint)->rail = rail;
	probing->rails = subnets->len;
}

/*
 * A set that holds no rail may be cut off by a fault, and so stays where it will be found. A single
 * host has no other rail to show that.
 */
static bool is_misplaced(const struct reach_search *search, uint32_t endpoint,
			 const GArray *subnets)
{
	uint32_t set = set_of(search, endpoint);
	bool holds_a_rail = search->prober->request->targets->len == 1;

	for (guint rail = 0; rail < subnets->len; rail++)
		holds_a_rail |= member_at(subnets, rail) == set;
	return holds_a_rail && is_testable(search->prober, endpoint) &&
	       member_at(subnets, endpoint_in(search, endpoint)->rail) != set;
}

static void report_move(struct reach_search *search, uint32_t endpoint, guint set_size)
{
	bool is_lone = set_size == 1;
	struct finding *finding =
		finding_add(search->prober->findings, CHECK_PROBE_UNTESTED,
			    is_lone ? SEVERITY_WARNING : SEVERITY_INFO,
			    is_lone ? "reaches no other port of its host, so it is in another "
				      "fabric or at fault"
				    : "is in another fabric than the rail that its name and subnet "
				      "prefix suggest, and was paired there");

	finding_add_endpoint(finding, search->prober, endpoint);
	finding_set_plural(finding,
			   is_lone ? "reach no other port of their host"
				   : "are in another fabric than the rail that their names and "
				     "subnet prefix suggest, and were paired there");
	finding_set_action(finding, is_lone ? "probe it with another host"
					    : "nothing, if they are cabled as they should be");
}

static bool needs_no_search(const struct prober *prober)
{
	bool all_are_cabled = true;

	for_each_endpoint(prober->probing, endpoint)
		all_are_cabled &= endpoint_state_at(prober, endpoint)->is_cabled;
	if (all_are_cabled || prober->probing->is_plan ||
	    target_at(prober->request->targets, 0)->device)
		return true;
	return prober->request->targets->len == 1 ? prober->endpoint_states->len < 3
						  : prober->probing->rails < 2;
}

void regroup_rails_by_reach(struct prober *prober)
{
	guint count = prober->endpoint_states->len;
	g_autofree uint32_t *leaders = g_new(uint32_t, count + 1);
	struct reach_search search = { prober, leaders, count };

	for (uint32_t endpoint = 0; endpoint < count; endpoint++)
		leaders[endpoint] = endpoint;
	prober_begin(prober, "finding what reaches what", 0);
	if (needs_no_search(prober) || neighbours_reach(&search))
		return;
	join_sets(&search);

	g_autoptr(GArray) subnets = subnets_of_rails(&search);
	g_autoptr(GArray) misplaced = members_new();
	g_autofree guint *sizes = count_sets(&search);

	for (uint32_t endpoint = 0; endpoint < count; endpoint++)
		if (is_misplaced(&search, endpoint, subnets))
			g_array_append_val(misplaced, endpoint);
	/* First all leave, so that two ports of a host can change places. */
	for (guint i = 0; i < misplaced->len; i++)
		endpoint_in(&search, member_at(misplaced, i))->rail = NONE;
	for (guint i = 0; i < misplaced->len; i++) {
		move_to_own_subnet(&search, member_at(misplaced, i), subnets);
		report_move(&search, member_at(misplaced, i),
			    sizes[set_of(&search, member_at(misplaced, i))]);
	}
}
