#include "route/survey.h"

#include "route/credit.h"

#include <stdlib.h>

/* What is known of one switch for the LID in hand. */
struct visit {
	uint32_t round; /* it is about that LID only if this is the current round */
	uint32_t exit, next; /* `next` is the switch behind the exit, or NONE */
	uint32_t links; /* to the destination */
	uint32_t senders; /* whose packets pass through */
	uint32_t hosts; /* sources cabled to it; the same in every round */
	enum fate fate; /* the final one, or FATE_ONWARD while the walk is under way */
	struct route_fault *fault;
};

struct surveyor {
	const struct fabric *fabric;
	struct route_survey *survey;
	struct visit *visits; /* by node */
	GArray *leaves; /* the switches that have sources */
	uint32_t *order; /* this round's switches, each after the one that it sends to */
	uint32_t *stack;
	uint32_t ordered, round;
	struct port_set *turns;
	GHashTable *faults; /* by fate and ports */
	GHashTable *counted; /* fault and source, for a destination with several LIDs */
};

static void fault_free(void *fault)
{
	g_array_unref(((struct route_fault *)fault)->ports);
	g_free(fault);
}

/* `switches` are those on a loop, or the one where the paths end. */
static struct route_fault *fault_for(struct surveyor *surveyor, enum fate fate,
				     const uint32_t *switches, unsigned count)
{
	uint64_t key = fate;
	unsigned first = 0;

	for (unsigned i = 0; i < count; i++) {
		uint64_t exit = surveyor->visits[switches[i]].exit + 1;

		key += (exit * exit * 0x9e3779b97f4a7c15 + exit) << 4;
		if (switches[i] < switches[first])
			first = i;
	}

	struct route_fault *fault = g_hash_table_lookup(surveyor->faults, &key);

	if (fault)
		return fault;
	fault = g_new(struct route_fault, 1);
	*fault = (struct route_fault){ .fate = fate,
				       .ports = g_array_new(false, false, sizeof(uint32_t)),
				       .last_destination = NONE };
	for (unsigned i = 0; i < count; i++)
		g_array_append_val(fault->ports,
				   surveyor->visits[switches[(first + i) % count]].exit);
	g_hash_table_insert(surveyor->faults, g_memdup2(&key, sizeof(key)), fault);
	g_ptr_array_add(surveyor->survey->faults, fault);
	return fault;
}

/*
 * Follows the tables from one switch until it meets the end, or a switch that this round has seen.
 */
static void walk(struct surveyor *surveyor, uint32_t node, unsigned lid, uint32_t destination)
{
	const struct fabric *fabric = surveyor->fabric;
	struct visit end = { .fate = FATE_ONWARD };
	unsigned depth = 0;

	while (node != NONE && surveyor->visits[node].round != surveyor->round) {
		struct visit *visit = &surveyor->visits[node];
		struct step step = route_step(fabric, node, lid, destination);

		*visit = (struct visit){ .round = surveyor->round,
					 .exit = step.exit,
					 .hosts = visit->hosts };
		visit->next = step.fate == FATE_ONWARD
				      ? port_at(fabric, peer_of(fabric, step.exit))->node
				      : NONE;
		surveyor->stack[depth++] = node;
		end.fate = step.fate;
		node = visit->next;
	}
	if (node == NONE && end.fate > FATE_UNKNOWN) {
		end.fault = fault_for(surveyor, end.fate, &surveyor->stack[depth - 1], 1);
	} else if (node != NONE && surveyor->visits[node].fate != FATE_ONWARD) {
		end = surveyor->visits[node];
	} else if (node != NONE) {
		unsigned first = 0;

		while (surveyor->stack[first] != node)
			first++;
		end.fate = FATE_LOOP;
		end.fault = fault_for(surveyor, FATE_LOOP, &surveyor->stack[first], depth - first);
	}
	while (depth--) {
		struct visit *visit = &surveyor->visits[surveyor->stack[depth]];

		visit->fate = end.fate;
		visit->fault = end.fault;
		visit->links = ++end.links;
		surveyor->order[surveyor->ordered++] = surveyor->stack[depth];
	}
}

static void count_fault(struct surveyor *surveyor, struct route_fault *fault, uint32_t leaf,
			unsigned lid, uint32_t destination)
{
	uint64_t key = (uint64_t)GPOINTER_TO_SIZE(fault) << 17 ^ leaf;

	if (!fault->destinations) {
		fault->first_destination = destination;
		fault->first_lid = lid;
	}
	fault->destinations += fault->last_destination != destination;
	fault->last_destination = destination;
	if (!port_at(surveyor->fabric, destination)->lmc ||
	    g_hash_table_add(surveyor->counted, g_memdup2(&key, sizeof(key))))
		fault->pairs += surveyor->visits[leaf].senders;
}

/* From the sources towards the destination. */
static void add_loads(struct surveyor *surveyor)
{
	const struct fabric *fabric = surveyor->fabric;

	while (surveyor->ordered) {
		const struct visit *visit = &surveyor->visits[surveyor->order[--surveyor->ordered]];
		struct port_load *load = &surveyor->survey->loads[visit->exit];
		struct visit *next = visit->next == NONE ? NULL : &surveyor->visits[visit->next];

		load->paths += visit->senders;
		load->lids++;
		if (!next)
			continue;
		next->senders += visit->senders;
		/* A forwarding loop is a credit loop too, but is reported as what it is. */
		if (next->next != NONE && visit->fate != FATE_LOOP)
			port_set_add(&surveyor->turns[peer_of(fabric, visit->exit)],
				     port_at(fabric, next->exit)->number);
	}
}

/* A host without a LID or an Active link has a finding of its own, and no paths. */
static bool takes_part(const struct fabric *fabric, const bool *hosts, uint32_t port)
{
	enum node_type type = node_of(fabric, port)->type;
	uint32_t peer = peer_of(fabric, port);

	return (type == NODE_ADAPTER || type == NODE_ROUTER) &&
	       (!hosts || hosts[port_at(fabric, port)->node]) && peer != NONE &&
	       on_switch(fabric, peer) && !link_joins_chips(fabric, port) &&
	       is_unicast_lid(lid_of(fabric, port)) &&
	       (!link_state(fabric, port) || link_state(fabric, port) >= PORT_ACTIVE);
}

static unsigned count_planes_on(const struct fabric *fabric, uint32_t port, uint32_t leaf)
{
	unsigned count = 0;

	if (!fabric->has_planes)
		return port_at(fabric, peer_of(fabric, port))->node == leaf;
	for_each_plane(fabric, port, plane)
		count += peer_of(fabric, plane) != NONE &&
			 port_at(fabric, peer_of(fabric, plane))->node == leaf &&
			 takes_part(fabric, NULL, plane);
	return count;
}

static void survey_lid(struct surveyor *surveyor, unsigned lid, uint32_t destination)
{
	struct route_survey *survey = surveyor->survey;

	g_array_append_vals(survey->targets, &(struct route_target){ destination, lid }, 1);
	surveyor->round++;
	for (guint i = 0; i < surveyor->leaves->len; i++) {
		uint32_t leaf = g_array_index(surveyor->leaves, uint32_t, i);
		struct visit *visit = &surveyor->visits[leaf];
		unsigned senders =
			visit->hosts - count_planes_on(surveyor->fabric, destination, leaf);

		/* A missing plane has a finding of its own, and says nothing of the tables. */
		if (!senders || lacks_plane_of(surveyor->fabric, destination, leaf))
			continue;
		walk(surveyor, leaf, lid, destination);
		visit->senders = senders;
		survey->paths += senders;
		if (visit->fate == FATE_DELIVERED) {
			survey->paths_by_links[MIN(visit->links + 1, MAX_PATH_LINKS)] += senders;
		} else if (visit->fate == FATE_UNKNOWN) {
			survey->unknown_paths += senders;
		} else {
			g_assert(visit->fault);
			survey->broken_paths += senders;
			count_fault(surveyor, visit->fault, leaf, lid, destination);
		}
	}
	add_loads(surveyor);
}

static int compare_lids(const void *a, const void *b, void *fabric)
{
	return COMPARE(lid_of(fabric, *(const uint32_t *)a), lid_of(fabric, *(const uint32_t *)b));
}

static void survey_hosts(struct surveyor *surveyor, const bool *hosts)
{
	const struct fabric *fabric = surveyor->fabric;
	g_autoptr(GArray) ends = g_array_new(false, false, sizeof(uint32_t));

	for_each_port(fabric, port) {
		if (!takes_part(fabric, hosts, port))
			continue;

		uint32_t leaf = port_at(fabric, peer_of(fabric, port))->node;

		/* Each plane sends, and a packet has arrived on any. */
		if (!ends->len ||
		    !is_same_end_port(fabric, g_array_index(ends, uint32_t, ends->len - 1), port))
			g_array_append_val(ends, port);
		if (!surveyor->visits[leaf].hosts++)
			g_array_append_val(surveyor->leaves, leaf);
	}
	surveyor->survey->pairs = ends->len ? (uint64_t)ends->len * (ends->len - 1) : 0;
	/* Neighbouring LIDs share a cache line in every table. */
	g_array_sort_with_data(ends, compare_lids, (void *)fabric);
	for (guint i = 0; i < ends->len; i++) {
		uint32_t destination = g_array_index(ends, uint32_t, i);
		const struct port *port = port_at(fabric, destination);

		g_hash_table_remove_all(surveyor->counted);
		for (unsigned lid = port->lid;
		     lid < port->lid + (1U << port->lmc) && is_unicast_lid(lid); lid++)
			survey_lid(surveyor, lid, destination);
	}
}

static void survey_groups(struct route_survey *survey, const struct fabric *fabric,
			  const GArray *leaves, struct port_set *turns)
{
	bool has_groups = false;

	for_each_node(fabric, index) {
		const struct node *node = node_at(fabric, index);

		survey->adaptive_switches += routes_adaptively(node);
		survey->unchecked_switches += has_unknown_groups(node);
		has_groups |= has_trusted_groups(node);
	}
	if (!has_groups)
		return;

	g_autoptr(Shape) shape = shape_new(fabric);

	survey->ways = ways_new(fabric, shape, leaves, survey->targets, turns);
}

struct route_survey *route_survey_new(const struct fabric *fabric, const bool *hosts)
{
	struct route_survey *survey = g_new0(struct route_survey, 1);
	g_autofree struct visit *visits = g_new0(struct visit, fabric->nodes->len);
	g_autofree uint32_t *order = g_new0(uint32_t, fabric->nodes->len);
	g_autofree uint32_t *stack = g_new0(uint32_t, fabric->nodes->len);
	g_autofree struct port_set *turns = g_new0(struct port_set, fabric->ports->len);
	g_autoptr(GArray) leaves = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) faults =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GHashTable) counted =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);

	survey->loads = g_new0(struct port_load, fabric->ports->len);
	survey->faults = g_ptr_array_new_with_free_func(fault_free);
	survey->targets = g_array_new(false, false, sizeof(struct route_target));
	survey_hosts(&(struct surveyor){ fabric, survey, visits, leaves, order, stack,
					 .turns = turns, faults, counted },
		     hosts);
	survey_groups(survey, fabric, leaves, turns);
	survey->credit_loops = credit_cycles(fabric, turns);
	return survey;
}

void route_survey_free(struct route_survey *survey)
{
	if (!survey)
		return;
	g_free(survey->loads);
	g_ptr_array_unref(survey->faults);
	g_array_unref(survey->targets);
	ways_free(survey->ways);
	cycles_clear(&survey->credit_loops);
	g_free(survey);
}

static int compare_bins(const void *a, const void *b)
{
	return COMPARE(((const struct load_bin *)a)->paths, ((const struct load_bin *)b)->paths);
}

GArray *route_load_histogram(const struct route_survey *survey, const struct fabric *fabric)
{
	GArray *bins = g_array_new(false, false, sizeof(struct load_bin));
	guint kept = 0;

	for_each_port(fabric, port)
		if (peer_of(fabric, port) != NONE && link_joins_switches(fabric, port) &&
		    !link_joins_chips(fabric, port))
			g_array_append_vals(bins,
					    &(struct load_bin){ survey->loads[port].paths, 1 }, 1);
	g_array_sort(bins, compare_bins);

	struct load_bin *list = (struct load_bin *)bins->data;

	for (guint i = 0; i < bins->len; i++)
		if (kept && list[kept - 1].paths == list[i].paths)
			list[kept - 1].links++;
		else
			list[kept++] = list[i];
	return g_array_set_size(bins, kept);
}
