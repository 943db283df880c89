#include "route/credit.h"

#include "base/each.h"
#include "route/shape.h"

struct cycles credit_cycles(const struct fabric *fabric, const struct port_set *turns)
{
	g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));

	for_each_port(fabric, entry)
		for_each_member(&turns[entry], number) {
			struct edge edge = { peer_of(fabric, entry),
					     node_of(fabric, entry)->first_port + number };

			if (edge.from != edge.to)
				g_array_append_val(edges, edge);
		}
	return cycles_find(edges, fabric->ports->len);
}

bool cycle_may_have_lanes(const struct fabric *fabric, const GArray *cycle)
{
	for (guint i = 0; i < cycle->len; i++)
		if (port_at(fabric, g_array_index(cycle, uint32_t, i))->vls != 1)
			return true;
	return false;
}

static bool runs_along_a_cycle(const struct fabric *fabric, const struct route_survey *survey,
			       uint32_t node, struct route_target target)
{
	uint32_t previous = NONE;

	for (unsigned hop = 0; hop < MAX_PATH_LINKS; hop++) {
		struct step step = route_step(fabric, node, target.lid, target.port);
		uint32_t component = survey->credit_loops.component_of[step.exit];

		if (step.fate != FATE_ONWARD)
			break;
		if (component != NONE && component == previous)
			return true;
		previous = component;
		node = switch_behind(fabric, step.exit);
	}
	return false;
}

/* Picks paths evenly from a stream of unknown length, by thinning them out whenever they are many.
 */
struct path_sample {
	GArray *paths; /* of struct path_ends */
	GRand *chance;
	uint64_t seen, next;
	unsigned stride;
};

static void thin_out(struct path_sample *sample)
{
	for (guint i = 0; 2 * i < sample->paths->len; i++)
		g_array_index(sample->paths, struct path_ends, i) =
			g_array_index(sample->paths, struct path_ends, 2 * (size_t)i);
	g_array_set_size(sample->paths, (sample->paths->len + 1) / 2);
	sample->stride *= 2;
}

/* The gaps vary, or the sample could fall into step with the order of the hosts. */
static void offer(struct path_sample *sample, const GArray *sources, struct route_target target)
{
	while (sample->next < sample->seen + sources->len) {
		struct path_ends ends = { g_array_index(sources, uint32_t,
							sample->next - sample->seen),
					  target.port, target.lid };

		if (sample->paths->len == MOST_PATH_QUERIES)
			thin_out(sample);
		g_array_append_val(sample->paths, ends);
		sample->next += g_rand_int_range(sample->chance, 1, 2 * (int)sample->stride);
	}
	sample->seen += sources->len;
}

static void sample_from_leaf(const struct fabric *fabric, const struct route_survey *survey,
			     uint32_t leaf, const bool *takes_part, struct path_sample *sample)
{
	g_autoptr(GArray) sources = g_array_new(false, false, sizeof(uint32_t));

	for_each_port_of(fabric, leaf, port)
		if (peer_of(fabric, port) != NONE && takes_part[peer_of(fabric, port)])
			g_array_append_val(sources, port_at(fabric, port)->peer);
	for (guint i = 0; sources->len && i < survey->targets->len; i++)
		if (runs_along_a_cycle(fabric, survey, leaf, route_target_at(survey->targets, i)))
			offer(sample, sources, route_target_at(survey->targets, i));
}

/* Returns how many paths run along the cycles. The same tables always give the same sample. */
static uint64_t sample_paths(const struct fabric *fabric, const struct route_survey *survey,
			     GArray *paths)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(0);
	g_autofree bool *takes_part = g_new0(bool, fabric->ports->len);
	struct path_sample sample = { paths, chance, .stride = 1 };

	for (guint i = 0; i < survey->targets->len; i++)
		takes_part[route_target_at(survey->targets, i).port] = true;
	for_each_node(fabric, node)
		sample_from_leaf(fabric, survey, node, takes_part, &sample);
	return sample.seen;
}

/* Returns a struct turn for each switch that the path leaves by a link of a cycle. Free it. */
static GArray *turns_of(const struct fabric *fabric, const struct route_survey *survey,
			struct path_ends ends)
{
	struct path path = path_trace(fabric, ends.source, ends.destination, ends.lid);
	GArray *turns = g_array_new(false, false, sizeof(struct turn));

	for (guint hop = 1; hop < path.exits->len; hop++) {
		struct turn turn = { peer_of(fabric, g_array_index(path.exits, uint32_t, hop - 1)),
				     g_array_index(path.exits, uint32_t, hop) };

		if (survey->credit_loops.component_of[turn.exit] != NONE)
			g_array_append_val(turns, turn);
	}
	path_clear(&path);
	return turns;
}

static void add_turn(const struct fabric *fabric, GArray *turns, struct port_set *listed,
		     struct turn turn)
{
	if (!port_set_has(&listed[turn.entry], port_at(fabric, turn.exit)->number))
		g_array_append_val(turns, turn);
	port_set_add(&listed[turn.entry], port_at(fabric, turn.exit)->number);
}

void credit_list_questions(const struct fabric *fabric, const struct route_survey *survey,
			   GArray *turns, GArray *paths)
{
	g_autofree struct port_set *listed = g_new0(struct port_set, fabric->ports->len);
	bool levels_matter = false;

	for_each_item(GArray, survey->credit_loops.examples, cycle) {
		levels_matter |= cycle_may_have_lanes(fabric, cycle);
		for (guint i = 0; i < cycle->len; i++)
			add_turn(fabric, turns, listed,
				 (struct turn){
					 peer_of(fabric, g_array_index(cycle, uint32_t, i)),
					 g_array_index(cycle, uint32_t, (i + 1) % cycle->len) });
	}
	if (!paths || !levels_matter)
		return;
	sample_paths(fabric, survey, paths);
	for (guint i = 0; i < paths->len; i++) {
		g_autoptr(GArray) own =
			turns_of(fabric, survey, g_array_index(paths, struct path_ends, i));

		for (guint hop = 0; hop < own->len; hop++)
			add_turn(fabric, turns, listed, g_array_index(own, struct turn, hop));
	}
}

/* Adds an edge wherever the path waits from one lane for another. Returns whether all are known. */
static bool add_waits(const struct fabric *fabric, const GArray *turns, unsigned level,
		      GArray *edges)
{
	uint32_t previous = NONE;

	for (guint i = 0; i < turns->len; i++) {
		struct turn turn = g_array_index(turns, struct turn, i);
		int lane = tables_lane(node_of(fabric, turn.exit)->tables,
				       port_at(fabric, turn.entry)->number,
				       port_at(fabric, turn.exit)->number, level);

		if (lane < 0 || lane == DROP_LANE)
			return lane == DROP_LANE;

		struct edge edge = { previous, turn.exit * LANE_COUNT + lane };

		if (previous != NONE && previous / LANE_COUNT == peer_of(fabric, turn.entry))
			g_array_append_val(edges, edge);
		previous = edge.to;
	}
	return true;
}

struct lane_survey credit_survey_lanes(const struct fabric *fabric,
				       const struct route_survey *survey)
{
	g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct path_ends));
	g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
	struct lane_survey lanes = { .paths = sample_paths(fabric, survey, paths) };

	for (guint i = 0; i < paths->len; i++) {
		struct path_ends ends = g_array_index(paths, struct path_ends, i);
		g_autoptr(GArray) turns = turns_of(fabric, survey, ends);
		int level = tables_path_level(node_of(fabric, peer_of(fabric, ends.source))->tables,
					      lid_of(fabric, ends.source), ends.lid);

		if (level >= 0 && add_waits(fabric, turns, level, edges)) {
			lanes.known_paths++;
			lanes.levels |= 1U << level;
		}
	}
	lanes.cycles = cycles_find(edges, fabric->ports->len * LANE_COUNT);
	return lanes;
}
