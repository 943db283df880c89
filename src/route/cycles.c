#include "route/cycles.h"

#include <string.h>

/* The edges from vertex v lead to targets[starts[v]] and on, up to targets[starts[v + 1]]. */
struct graph {
	uint32_t *starts, *targets;
};

/* The state of Tarjan's algorithm. */
struct component_search {
	struct graph graph;
	struct cycles cycles;
	/* By vertex: */
	uint32_t *rank; /* in the order of visits, from 1; NONE once its component is known */
	uint32_t *lowest, *edges_taken, *came_from;
	GArray *open; /* visited, and in no component yet */
	uint32_t visits;
};

static struct graph graph_new(const GArray *edges, uint32_t vertex_count)
{
	struct graph graph = { g_new0(uint32_t, vertex_count + 1),
			       g_new0(uint32_t, edges->len + 1) };

	for (guint i = 0; i < edges->len; i++)
		graph.starts[g_array_index(edges, struct edge, i).from]++;
	for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
		graph.starts[vertex + 1] += graph.starts[vertex];
	for (guint i = edges->len; i--;) {
		struct edge edge = g_array_index(edges, struct edge, i);

		graph.targets[--graph.starts[edge.from]] = edge.to;
	}
	return graph;
}

static uint32_t *new_nones(uint32_t count)
{
	return memset(g_new(uint32_t, count + 1), 0xff, (count + 1) * sizeof(uint32_t));
}

/* Breadth first within its component, for the shortest way back. */
static GArray *cycle_through(struct component_search *search, uint32_t start)
{
	const uint32_t *component_of = search->cycles.component_of;
	g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));
	GArray *cycle = g_array_new(false, false, sizeof(uint32_t));

	g_array_append_val(queue, start);
	for (guint head = 0; search->came_from[start] == NONE; head++) {
		uint32_t vertex = g_array_index(queue, uint32_t, head);

		for (uint32_t i = search->graph.starts[vertex];
		     i < search->graph.starts[vertex + 1]; i++) {
			uint32_t next = search->graph.targets[i];

			if (component_of[next] == component_of[start] &&
			    search->came_from[next] == NONE) {
				search->came_from[next] = vertex;
				g_array_append_val(queue, next);
			}
		}
	}

	uint32_t vertex = start;

	do {
		vertex = search->came_from[vertex];
		g_array_prepend_val(cycle, vertex);
	} while (vertex != start);
	return cycle;
}

static uint32_t last_of(const GArray *vertices)
{
	return g_array_index(vertices, uint32_t, vertices->len - 1);
}

static void close_component(struct component_search *search, uint32_t root)
{
	bool is_cyclic = last_of(search->open) != root;
	uint32_t vertex;

	do {
		vertex = last_of(search->open);
		g_array_set_size(search->open, search->open->len - 1);
		search->rank[vertex] = NONE;
		if (is_cyclic)
			search->cycles.component_of[vertex] = search->cycles.examples->len;
	} while (vertex != root);
	if (is_cyclic)
		g_ptr_array_add(search->cycles.examples, cycle_through(search, root));
}

static void visit(struct component_search *search, uint32_t vertex, GArray *stack)
{
	search->rank[vertex] = search->lowest[vertex] = ++search->visits;
	g_array_append_val(search->open, vertex);
	g_array_append_val(stack, vertex);
}

static void search_from(struct component_search *search, uint32_t root, GArray *stack)
{
	uint32_t *lowest = search->lowest;

	for (visit(search, root, stack); stack->len;) {
		uint32_t vertex = last_of(stack);
		uint32_t edge = search->graph.starts[vertex] + search->edges_taken[vertex]++;

		if (edge < search->graph.starts[vertex + 1]) {
			uint32_t next = search->graph.targets[edge];

			if (search->rank[next])
				lowest[vertex] = MIN(lowest[vertex], search->rank[next]);
			else
				visit(search, next, stack);
			continue;
		}
		g_array_set_size(stack, stack->len - 1);
		if (lowest[vertex] == search->rank[vertex])
			close_component(search, vertex);
		else
			lowest[last_of(stack)] = MIN(lowest[last_of(stack)], lowest[vertex]);
	}
}

struct cycles cycles_find(const GArray *edges, uint32_t vertex_count)
{
	g_autofree uint32_t *rank = g_new0(uint32_t, vertex_count + 1);
	g_autofree uint32_t *lowest = g_new0(uint32_t, vertex_count + 1);
	g_autofree uint32_t *edges_taken = g_new0(uint32_t, vertex_count + 1);
	g_autofree uint32_t *came_from = new_nones(vertex_count);
	g_autoptr(GArray) open = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
	struct cycles cycles = { g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
				 new_nones(vertex_count) };
	struct component_search search = { graph_new(edges, vertex_count),
					   cycles,
					   rank,
					   lowest,
					   edges_taken,
					   came_from,
					   open,
					   0 };

	for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
		if (!rank[vertex] && search.graph.starts[vertex] < search.graph.starts[vertex + 1])
			search_from(&search, vertex, stack);
	g_free(search.graph.starts);
	g_free(search.graph.targets);
	return cycles;
}

void cycles_clear(struct cycles *cycles)
{
	g_clear_pointer(&cycles->examples, g_ptr_array_unref);
	g_clear_pointer(&cycles->component_of, g_free);
}
