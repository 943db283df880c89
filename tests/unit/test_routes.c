/* Paths, surveys, scopes, tiers and the loss of a link, on small snapshots. */
#include "route/analysis.h"
#include "route/impact.h"
#include "snapshots.h"

#define assert_ports(fabric, ports, expected)                                \
	do {                                                                 \
		g_autofree char *names = snapshot_port_names(fabric, ports); \
		g_assert_cmpstr(names, ==, expected);                        \
	} while (0)

/* node0 and node1 on leaf0, node2 and node3 on leaf1; port 3 of each leaf leads to spine0. */
static struct fabric *small_tree(void)
{
	return snapshot_tree(2, 1, 2);
}

/* Switches with one host each. Port 2 of each leads to port 3 of the next. */
static struct fabric *ring(unsigned size)
{
	struct fabric *fabric = fabric_new();

	for (unsigned i = 0; i < size; i++) {
		snapshot_add_switch(fabric, label_printf("switch%u", i).text, 3);
		snapshot_add_host(fabric, label_printf("node%u", i).text,
				  label_printf("switch%u:1", i).text);
	}
	for (unsigned i = 0; i < size; i++)
		snapshot_link(fabric, label_printf("switch%u:2", i).text,
			      label_printf("switch%u:3", (i + 1) % size).text);
	snapshot_finish(fabric);
	return fabric;
}

static struct switch_tables *tables_of(struct fabric *fabric, const char *name)
{
	return tables_for(fabric, snapshot_node(fabric, name));
}

static void forget_tables(struct fabric *fabric, const char *name)
{
	g_clear_pointer(&node_at(fabric, snapshot_node(fabric, name))->tables, tables_free);
}

static struct path trace_to(const struct fabric *fabric, const char *host)
{
	uint32_t destination = snapshot_port(fabric, host);

	return path_trace(fabric, snapshot_port(fabric, "node0"), destination,
			  lid_of(fabric, destination));
}

/* Of the path from node0 to node2. */
static void assert_path(const struct fabric *fabric, enum fate fate, const char *exits,
			const char *last)
{
	struct path path = trace_to(fabric, "node2");

	g_assert_cmpstr(fate_name(path.fate), ==, fate_name(fate));
	assert_ports(fabric, path.exits, exits);
	g_assert_cmpuint(path.last, ==, snapshot_port(fabric, last));
	path_clear(&path);
}

static void test_path_is_delivered(void)
{
	g_autoptr(Fabric) fabric = small_tree();

	assert_path(fabric, FATE_DELIVERED, "node0:1 leaf0:3 spine0:2 leaf1:1", "leaf1:1");
}

static void test_path_with_a_bad_entry(void)
{
	g_autoptr(Fabric) fabric = small_tree();

	snapshot_set_route(fabric, "leaf1", "node2", 2);
	assert_path(fabric, FATE_MISDELIVERED, "node0:1 leaf0:3 spine0:2 leaf1:2", "leaf1:2");
	snapshot_set_route(fabric, "spine0", "node2", NO_ROUTE);
	assert_path(fabric, FATE_NO_ENTRY, "node0:1 leaf0:3", "spine0");
	snapshot_set_route(fabric, "spine0", "node2", 3);
	assert_path(fabric, FATE_NO_SUCH_PORT, "node0:1 leaf0:3", "spine0");
	snapshot_set_route(fabric, "spine0", "node2", 0);
	assert_path(fabric, FATE_MISDELIVERED, "node0:1 leaf0:3", "spine0");
	snapshot_set_route(fabric, "spine0", "node2", 1);
	assert_path(fabric, FATE_LOOP, "node0:1 leaf0:3 spine0:1", "spine0:1");
	forget_tables(fabric, "spine0");
	assert_path(fabric, FATE_UNKNOWN, "node0:1 leaf0:3", "spine0");
}

static void test_path_with_a_bad_link(void)
{
	g_autoptr(Fabric) fabric = small_tree();

	port_at(fabric, snapshot_port(fabric, "leaf1:3"))->state = PORT_INIT;
	assert_path(fabric, FATE_NOT_ACTIVE, "node0:1 leaf0:3", "spine0:2");
	snapshot_unlink(fabric, "leaf1:3");
	assert_path(fabric, FATE_NO_LINK, "node0:1 leaf0:3", "spine0:2");
	snapshot_unlink(fabric, "node0");
	assert_path(fabric, FATE_NO_LINK, "", "node0");
}

static void test_path_is_adaptive_only_through_such_a_switch(void)
{
	g_autoptr(Fabric) fabric = small_tree();

	tables_of(fabric, "spine0")->is_adaptive = true;

	struct path near = trace_to(fabric, "node1"), far = trace_to(fabric, "node2");

	g_assert_false(near.is_adaptive);
	g_assert_true(far.is_adaptive);
	path_clear(&near);
	path_clear(&far);
}

static void test_survey_of_a_sound_tree(void)
{
	g_autoptr(Fabric) fabric = small_tree();
	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, NULL);
	g_autoptr(GArray) bins = route_load_histogram(survey, fabric);

	g_assert_cmpuint(survey->pairs, ==, 12);
	g_assert_cmpuint(survey->paths_by_links[2], ==, 4);
	g_assert_cmpuint(survey->paths_by_links[4], ==, 8);
	g_assert_cmpuint(survey->faults->len, ==, 0);
	g_assert_cmpuint(survey->credit_loops.examples->len, ==, 0);
	g_assert_cmpuint(survey->loads[snapshot_port(fabric, "leaf0:1")].paths, ==, 3);
	g_assert_cmpuint(survey->loads[snapshot_port(fabric, "leaf0:3")].lids, ==, 2);
	g_assert_cmpuint(bins->len, ==, 1);
	g_assert_cmpuint(g_array_index(bins, struct load_bin, 0).paths, ==, 4);
	g_assert_cmpuint(g_array_index(bins, struct load_bin, 0).links, ==, 4);
}

static const struct route_fault *only_fault(const struct route_survey *survey, enum fate fate)
{
	g_assert_cmpuint(survey->faults->len, ==, 1);

	const struct route_fault *fault = survey->faults->pdata[0];

	g_assert_cmpstr(fate_name(fault->fate), ==, fate_name(fate));
	return fault;
}

static void test_survey_has_one_fault_for_a_dead_end(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 1, 2);

	snapshot_set_route(fabric, "spine0", "node2", NO_ROUTE);
	snapshot_set_route(fabric, "spine0", "node3", NO_ROUTE);

	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, NULL);
	const struct route_fault *fault = only_fault(survey, FATE_NO_ENTRY);

	assert_ports(fabric, fault->ports, "spine0:0");
	g_assert_cmpuint(fault->destinations, ==, 2);
	g_assert_cmpuint(fault->first_destination, ==, snapshot_port(fabric, "node2"));
	g_assert_cmpuint(fault->pairs, ==, 8);
	g_assert_cmpuint(survey->broken_paths, ==, 8);
}

static void test_survey_names_a_forwarding_loop_as_such(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 1, 2);

	snapshot_set_route(fabric, "spine0", "node2", 1);

	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, NULL);
	const struct route_fault *fault = only_fault(survey, FATE_LOOP);

	assert_ports(fabric, fault->ports, "leaf0:3 spine0:1");
	/* The hosts of leaf2 are not on the loop, but their packets fall into it. */
	g_assert_cmpuint(fault->pairs, ==, 4);
	g_assert_cmpuint(survey->credit_loops.examples->len, ==, 0);
}

static void test_survey_takes_an_unread_table_for_no_fault(void)
{
	g_autoptr(Fabric) fabric = small_tree();

	forget_tables(fabric, "spine0");

	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, NULL);

	g_assert_cmpuint(survey->unknown_paths, ==, 8);
	g_assert_cmpuint(survey->broken_paths, ==, 0);
	g_assert_cmpuint(survey->faults->len, ==, 0);
}

static void test_survey_finds_a_credit_loop(void)
{
	g_autoptr(Fabric) fabric = ring(5);
	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, NULL);
	const GArray *loop = survey->credit_loops.examples->pdata[0];

	g_assert_cmpuint(survey->broken_paths, ==, 0);
	g_assert_cmpuint(loop->len, ==, 5);
	for (guint i = 0; i < loop->len; i++)
		g_assert_cmpuint(
			switch_behind(fabric, g_array_index(loop, uint32_t, i)), ==,
			port_at(fabric, g_array_index(loop, uint32_t, (i + 1) % loop->len))->node);
}

/* No path of a ring of three goes through a switch to another, so nothing waits in a circle. */
static void test_survey_takes_a_ring_of_cables_for_no_credit_loop(void)
{
	g_autoptr(Fabric) fabric = ring(3);
	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, NULL);

	g_assert_cmpuint(survey->paths_by_links[3], ==, 6);
	g_assert_cmpuint(survey->credit_loops.examples->len, ==, 0);
}

/* Of node0, node2 and a host that is not there, with routes between the two over spine0. */
static struct job_scope *scope_of_a_job(struct fabric *fabric)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	g_ptr_array_add(names, "node0");
	g_ptr_array_add(names, "node2");
	g_ptr_array_add(names, "node99");
	snapshot_set_route(fabric, "leaf0", "node2", 3);
	snapshot_set_route(fabric, "leaf1", "node0", 3);

	struct job_scope *scope = scope_new(fabric, names);
	g_autoptr(RouteSurvey) survey = route_survey_new(fabric, scope->hosts);

	g_assert_cmpuint(survey->pairs, ==, 2);
	scope_add_links(scope, fabric, survey);
	return scope;
}

static void assert_switch_ports_in_scope(const struct fabric *fabric, const struct job_scope *scope,
					 const char *expected)
{
	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));

	for_each_port(fabric, port)
		if (scope->ports[port] && on_switch(fabric, port) && port_at(fabric, port)->number)
			g_array_append_val(ports, port);
	assert_ports(fabric, ports, expected);
}

static void test_scope_follows_static_routes(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 2, 2);
	struct job_scope *scope = scope_of_a_job(fabric);

	g_assert_cmpuint(scope->host_count, ==, 2);
	g_assert_cmpuint(scope->absent->len, ==, 1);
	g_assert_cmpstr(scope->absent->pdata[0], ==, "node99");
	assert_switch_ports_in_scope(fabric, scope,
				     "leaf0:1 leaf0:3 leaf1:1 leaf1:3 spine0:1 spine0:2");
	scope_free(scope);
}

static void test_scope_has_all_shortest_paths_if_adaptive(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 2, 2);

	tables_of(fabric, "leaf0")->is_adaptive = true;

	struct job_scope *scope = scope_of_a_job(fabric);

	assert_switch_ports_in_scope(fabric, scope,
				     "leaf0:1 leaf0:3 leaf0:4 leaf1:1 leaf1:3 leaf1:4 "
				     "spine0:1 spine0:2 spine1:1 spine1:2");
	scope_free(scope);
}

static void test_shape_of_a_tree(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 2, 4);
	g_autoptr(Shape) shape = shape_new(fabric);

	g_assert_cmpuint(shape->tier_count, ==, 2);
	g_assert_cmpuint(shape->tiers[1].switches, ==, 3);
	g_assert_cmpuint(shape->tiers[2].switches, ==, 2);
	g_assert_cmpfloat_with_epsilon(shape->tiers[1].up_gbps, 6 * 200, 1);
	g_assert_cmpfloat_with_epsilon(shape_oversubscription(shape), 2, 1e-6);
	g_assert_true(is_uplink(shape, fabric, snapshot_port(fabric, "leaf0:5")));
	g_assert_false(is_uplink(shape, fabric, snapshot_port(fabric, "spine0:1")));
}

static void test_shape_of_a_ring(void)
{
	g_autoptr(Fabric) fabric = ring(5);
	g_autoptr(Shape) shape = shape_new(fabric);

	g_assert_cmpuint(shape->tier_count, ==, 0);
	g_assert_cmpfloat(shape_oversubscription(shape), ==, 0);
}

static void test_impact_of_one_uplink_of_two(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 2, 2);
	struct impact *impact = impact_new(fabric, snapshot_port(fabric, "spine0:2"));

	g_assert_false(impact->is_only_way);
	g_assert_cmpuint(impact->hosts_cut->len, ==, 0);
	g_assert_cmpuint(impact->uplinks_of, ==, snapshot_node(fabric, "leaf1"));
	g_assert_cmpuint(impact->group_links, ==, 2);
	g_assert_cmpfloat_with_epsilon(impact->group_gbps, 400, 1);
	impact_free(impact);
}

static void test_impact_of_the_last_active_uplink(void)
{
	g_autoptr(Fabric) fabric = snapshot_tree(3, 2, 2);

	port_at(fabric, snapshot_port(fabric, "leaf1:4"))->state = PORT_INIT;

	struct impact *impact = impact_new(fabric, snapshot_port(fabric, "leaf1:3"));

	g_assert_true(impact->is_only_way);
	g_assert_cmpuint(impact->near_end, ==, snapshot_port(fabric, "spine0:2"));
	g_assert_cmpuint(impact->switches_cut, ==, 1);
	g_assert_cmpuint(impact->hosts_cut->len, ==, 2);
	g_assert_cmpstr(impact->hosts_cut->pdata[0], ==, "node2");
	g_assert_cmpstr(impact->hosts_cut->pdata[1], ==, "node3");
	impact_free(impact);
}

static void test_impact_of_one_rail_of_two(void)
{
	g_autoptr(Fabric) fabric = fabric_new();

	snapshot_add_switch(fabric, "leaf0", 2);
	snapshot_add_host(fabric, "gpu0 mlx5_0", "leaf0:1");
	snapshot_add_host(fabric, "gpu0 mlx5_1", "leaf0:2");
	snapshot_finish(fabric);

	struct impact *impact = impact_new(fabric, snapshot_port(fabric, "gpu0 mlx5_0"));

	g_assert_true(impact->is_own_link);
	g_assert_cmpuint(impact->near_end, ==, snapshot_port(fabric, "leaf0:1"));
	g_assert_cmpuint(impact->hosts_cut->len, ==, 0);
	g_assert_cmpuint(impact->hosts_losing_a_rail->len, ==, 1);
	g_assert_cmpstr(impact->hosts_losing_a_rail->pdata[0], ==, "gpu0");
	impact_free(impact);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/routes/path is delivered", test_path_is_delivered);
	g_test_add_func("/routes/path with a bad entry", test_path_with_a_bad_entry);
	g_test_add_func("/routes/path with a bad link", test_path_with_a_bad_link);
	g_test_add_func("/routes/path is adaptive only through such a switch",
			test_path_is_adaptive_only_through_such_a_switch);
	g_test_add_func("/routes/survey of a sound tree", test_survey_of_a_sound_tree);
	g_test_add_func("/routes/survey has one fault for a dead end",
			test_survey_has_one_fault_for_a_dead_end);
	g_test_add_func("/routes/survey names a forwarding loop as such",
			test_survey_names_a_forwarding_loop_as_such);
	g_test_add_func("/routes/survey takes an unread table for no fault",
			test_survey_takes_an_unread_table_for_no_fault);
	g_test_add_func("/routes/survey finds a credit loop", test_survey_finds_a_credit_loop);
	g_test_add_func("/routes/survey takes a ring of cables for no credit loop",
			test_survey_takes_a_ring_of_cables_for_no_credit_loop);
	g_test_add_func("/routes/scope follows static routes", test_scope_follows_static_routes);
	g_test_add_func("/routes/scope has all shortest paths if adaptive",
			test_scope_has_all_shortest_paths_if_adaptive);
	g_test_add_func("/routes/shape of a tree", test_shape_of_a_tree);
	g_test_add_func("/routes/shape of a ring", test_shape_of_a_ring);
	g_test_add_func("/routes/impact of one uplink of two", test_impact_of_one_uplink_of_two);
	g_test_add_func("/routes/impact of the last active uplink",
			test_impact_of_the_last_active_uplink);
	g_test_add_func("/routes/impact of one rail of two", test_impact_of_one_rail_of_two);
	return g_test_run();
}
