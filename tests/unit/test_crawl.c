/* The crawl equals the graph, whatever the order of the replies. */
#include "scanning.h"

#include "report/table.h"

enum {
	GRAPHS = 300
};

static struct fabric *scan_shuffled(struct model *model, unsigned seed)
{
	g_autoptr(ModelWire) wire = model_wire_new(model, seed);

	wire->jitter_us = 5000;

	struct fabric *fabric = scan(wire, scan_options());

	g_assert_cmpuint(wire->peak_smps, <=, 8);
	return fabric;
}

static void test_random_graphs(void)
{
	for (unsigned seed = 0; seed < GRAPHS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(Model) model = model_random(random);
		g_autoptr(Fabric) fabric = scan_shuffled(model, seed);

		g_test_message("seed %u", seed);
		assert_equals_model(fabric, model);
		g_assert_cmpuint(fabric->incidents->len, ==, 0);
	}
}

static bool are_cabled(const struct model_node *a, const struct model_node *b)
{
	for (unsigned port = 1; port <= a->port_count; port++)
		if (a->ports[port].peer == b)
			return true;
	return false;
}

/* Cables between clones are left out: from outside they are loopback cables. */
static bool clone_a_switch(struct model *model, GRand *random)
{
	for (int tries = 0; tries < 50; tries++) {
		struct model_node *a =
			model_node(model, g_rand_int_range(random, 0, (int)model->nodes->len));
		struct model_node *b =
			model_node(model, g_rand_int_range(random, 0, (int)model->nodes->len));

		if (a != b && a->is_switch && b->is_switch && a->port_count == b->port_count &&
		    !are_cabled(a, b)) {
			b->guid = a->guid;
			return true;
		}
	}
	return false;
}

static void test_random_graphs_with_clones(void)
{
	unsigned tested = 0;

	for (unsigned seed = 0; seed < GRAPHS; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(Model) model = model_random(random);

		if (!clone_a_switch(model, random))
			continue;

		g_autoptr(Fabric) fabric = scan_shuffled(model, seed);
		g_autoptr(GPtrArray) findings = findings_of(fabric);

		g_test_message("seed %u", seed);
		assert_equals_model(fabric, model);
		g_assert_nonnull(finding_of(findings, CHECK_DUPLICATE_GUID));
		g_assert_null(finding_of(findings, CHECK_SCAN_CHANGED));
		tested++;
	}
	g_assert_cmpuint(tested, >, GRAPHS / 2);
}

/* The clone's only cable is on a port where the original has a host, so no two claims collide. */
static void test_clone_behind_a_host_port(void)
{
	g_autoptr(Model) model = model_fat_tree(4);
	struct model_node *clone = model_add(model, true, 8);

	clone->guid = model_find(model, "leaf1")->guid;
	model_connect(model_find(model, "spine2"), 7, clone, 2);

	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	g_autoptr(Fabric) fabric = scan(wire, scan_options());

	assert_equals_model(fabric, model);
}

static void test_adapter_clones_on_different_ports(void)
{
	g_autoptr(Model) model = model_fat_tree(2);
	struct model_node *a = model_add(model, false, 2), *b = model_add(model, false, 2);

	b->guid = a->guid;
	model_connect(model_find(model, "spine0"), 3, a, 1);
	model_connect(model_find(model, "spine1"), 3, b, 2);

	g_autoptr(Fabric) fabric = scan_shuffled(model, 0);

	assert_equals_model(fabric, model);
}

static char *tables_as_text(const struct fabric *fabric)
{
	g_autoptr(GPtrArray) findings = findings_of(fabric);
	struct run run = { .fabric = (struct fabric *)fabric, .findings = findings };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	table_write_csv(out, &nodes_table, &run);
	table_write_csv(out, &links_table, &run);
	table_write_csv(out, &counters_table, &run);
	table_write_csv(out, &violations_table, &run);
	write_topology_top(out, fabric);
	fclose(out);
	return text;
}

static void test_order_of_replies_leaves_no_trace(void)
{
	for (unsigned seed = 0; seed < 50; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		g_autoptr(Model) model = model_random(random);

		clone_a_switch(model, random);

		g_autoptr(Fabric) first = scan_shuffled(model, 1);
		g_autoptr(Fabric) second = scan_shuffled(model, 2);
		g_autofree char *a = tables_as_text(first);
		g_autofree char *b = tables_as_text(second);

		g_assert_cmpstr(a, ==, b);
	}
}

static void test_each_link_is_probed_about_once(void)
{
	enum {
		SIZE = 16,
		HOSTS = SIZE * SIZE,
		SWITCHES = 2 * SIZE,
		TRUNKS = SIZE * SIZE
	};
	g_autoptr(Model) model = model_fat_tree(SIZE);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	g_autoptr(Fabric) fabric = scan(wire, scan_options());
	unsigned one_ended = 3 * HOSTS + SWITCHES * (2 * SIZE + 5) + TRUNKS;

	assert_equals_model(fabric, model);
	g_assert_cmpuint(wire->smps, <, one_ended + TRUNKS / 3);
	/* Two queries for each switch, three for each host, and one for each switch port. */
	g_assert_cmpuint(wire->mads - wire->smps, ==,
			 2 * SWITCHES + 3 * HOSTS + HOSTS + 2 * TRUNKS);
}

static void test_narrow_errors_are_read_where_wide_ones_are_zero(void)
{
	g_autoptr(Model) model = model_fat_tree(4);

	model_find(model, "leaf1")->ports[5].symbol_errors = 65535;

	g_autoptr(Fabric) fabric = scan_shuffled(model, 0);
	g_autoptr(GPtrArray) findings = findings_of(fabric);

	assert_equals_model(fabric, model);
	g_assert_true(
		names_port(finding_of(findings, CHECK_COUNTER_SATURATED), fabric, "leaf1", 5));
}

static void test_a_device_is_not_asked_on_for_what_it_refuses(void)
{
	g_autoptr(Model) model = model_fat_tree(16);
	struct model_node *leaf = model_find(model, "leaf3");

	leaf->refuses_wide_counters = true;

	g_autoptr(Fabric) fabric = scan_shuffled(model, 0);

	assert_healthy(fabric);
	g_assert_cmpuint(leaf->wide_queries, <=, default_engine_limits.device_window);
	for_each_node(fabric, node)
		if (g_str_equal(node_at(fabric, node)->description, leaf->name))
			for_each_port_of(fabric, node, port)
				g_assert_cmpuint(
					counters_of(fabric, port)->value[COUNTER_XMIT_BYTES], ==,
					28);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/crawl/random graphs", test_random_graphs);
	g_test_add_func("/crawl/random graphs with clones", test_random_graphs_with_clones);
	g_test_add_func("/crawl/clone behind a host port", test_clone_behind_a_host_port);
	g_test_add_func("/crawl/adapter clones", test_adapter_clones_on_different_ports);
	g_test_add_func("/crawl/order of replies", test_order_of_replies_leaves_no_trace);
	g_test_add_func("/crawl/each link probed once", test_each_link_is_probed_about_once);
	g_test_add_func("/crawl/narrow errors",
			test_narrow_errors_are_read_where_wide_ones_are_zero);
	g_test_add_func("/crawl/refusals", test_a_device_is_not_asked_on_for_what_it_refuses);
	return g_test_run();
}
