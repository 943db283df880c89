/* Cycles of a directed graph. */
#include "route/cycles.h"

enum {
	VERTICES = 12,
	GRAPHS = 300
};

static void assert_is_cycle(const GArray *cycle, bool leads[VERTICES][VERTICES])
{
	g_assert_cmpuint(cycle->len, >=, 2);
	for (guint i = 0; i < cycle->len; i++)
		g_assert_true(leads[g_array_index(cycle, uint32_t, i)]
				   [g_array_index(cycle, uint32_t, (i + 1) % cycle->len)]);
}

static void close_transitively(bool reaches[VERTICES][VERTICES])
{
	for (int via = 0; via < VERTICES; via++)
		for (int from = 0; from < VERTICES; from++)
			for (int to = 0; to < VERTICES; to++)
				reaches[from][to] |= reaches[from][via] && reaches[via][to];
}

static void check_random_graph(GRand *chance)
{
	g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
	bool leads[VERTICES][VERTICES] = { 0 };

	for (int count = g_rand_int_range(chance, 0, 2 * VERTICES); count; count--) {
		struct edge edge = { g_rand_int_range(chance, 0, VERTICES), 0 };

		edge.to = (edge.from + g_rand_int_range(chance, 1, VERTICES)) % VERTICES;
		leads[edge.from][edge.to] = true;
		g_array_append_val(edges, edge);
	}

	struct cycles cycles = cycles_find(edges, VERTICES);

	for (guint i = 0; i < cycles.examples->len; i++) {
		const GArray *cycle = cycles.examples->pdata[i];

		assert_is_cycle(cycle, leads);
		g_assert_cmpuint(cycles.component_of[g_array_index(cycle, uint32_t, 0)], ==, i);
	}
	close_transitively(leads);
	for (int a = 0; a < VERTICES; a++)
		for (int b = 0; b < VERTICES; b++)
			g_assert_cmpint(leads[a][b] && leads[b][a], ==,
					cycles.component_of[a] != NONE &&
						cycles.component_of[a] == cycles.component_of[b]);
	cycles_clear(&cycles);
}

static void test_components_are_what_reaches_each_other(void)
{
	g_autoptr(GRand) chance = g_rand_new_with_seed(1);

	for (int i = 0; i < GRAPHS; i++)
		check_random_graph(chance);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/cycles/components are what reaches each other",
			test_components_are_what_reaches_each_other);
	return g_test_run();
}
