/* Who is blamed for lost queries. The loss is random, so each case runs with many seeds. */
#include "scanning.h"

#include "collect/burst.h"
#include "fabric/loss.h"

enum {
	SEEDS = 10,
	SIZE = 4,
	THOROUGH = 400, /* queries across each cable, which find a loss of 2% */
};

static const unsigned percents[] = { 2, 5, 30 };

struct scene {
	struct model *model;
	struct collect_options options;
	struct fabric *fabric;
	GPtrArray *findings;
};

static void scene_clear(struct scene *scene)
{
	g_ptr_array_unref(scene->findings);
	fabric_free(scene->fabric);
	model_free(scene->model);
}

typedef struct scene Scene;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static struct scene scene_new(int cable_test)
{
	struct scene scene = { .model = model_fat_tree(SIZE), .options = scan_options() };

	scene.options.cable_test = cable_test;
	return scene;
}

static void scene_scan(struct scene *scene, unsigned seed, unsigned expected_findings)
{
	g_autoptr(ModelWire) wire = model_wire_new(scene->model, seed);

	scene->fabric = scan(wire, scene->options);
	scene->findings = findings_of(scene->fabric);
	if (scene->findings->len != expected_findings)
		g_error("seed %u: %u findings", seed, scene->findings->len);
}

static void set_loss(struct scene *scene, const char *node, unsigned port, unsigned percent)
{
	model_find(scene->model, node)->ports[port].loss_percent = percent;
}

static const struct finding *assert_names(const struct scene *scene, enum check_id check,
					  const char *node, unsigned port)
{
	for_each_finding(scene->findings, finding)
		if (finding->check == &checks[check] &&
		    names_port(finding, scene->fabric, node, port))
			return finding;
	for_each_finding(scene->findings, finding)
		g_test_message("%s: %s", finding->check->name, finding->message);
	g_error("no %s on %s port %u", checks[check].name, node, port);
}

static void assert_drops(const struct scene *scene, const char *node, unsigned port,
			 const char *detail)
{
	const struct finding *finding = assert_names(scene, CHECK_NODE_DROPS_QUERIES, node, port);

	g_assert_cmpuint(finding->severity, ==, SEVERITY_WARNING);
	g_assert_cmpstr(finding_find_text(finding, "detail"), ==, detail);
}

static void test_bursts_differ_only_beyond_chance(void)
{
	g_assert_true(burst_lost_more((struct burst){ 300, 6 }, (struct burst){ 2400, 0 }));
	g_assert_true(burst_lost_more((struct burst){ 40, 12 }, (struct burst){ 320, 6 }));
	g_assert_true(burst_lost_more((struct burst){ 12, 12 }, (struct burst){ 96, 0 }));
	g_assert_false(burst_lost_more((struct burst){ 48, 3 }, (struct burst){ 48, 0 }));
	g_assert_false(burst_lost_more((struct burst){ 200, 12 }, (struct burst){ 500, 24 }));
	g_assert_false(burst_lost_more((struct burst){ 48, 0 }, (struct burst){ 48, 24 }));
	g_assert_false(burst_lost_more((struct burst){ 48, 12 }, (struct burst){ 0, 0 }));
}

static void scan_one_cable(const char *node, unsigned port, int cable_test)
{
	for (size_t i = 0; i < G_N_ELEMENTS(percents); i++)
		for (unsigned seed = 0; seed < SEEDS; seed++) {
			g_auto(Scene) scene = scene_new(cable_test);

			set_loss(&scene, node, port, percents[i]);
			scene_scan(&scene, seed, 1);
			assert_names(&scene, CHECK_LINK_LOSS, node, port);
		}
}

static void test_loss_on_all_routes_is_the_own_links(void)
{
	scan_one_cable("host0", 1, CABLE_TEST_AUTO);
}

static void test_nothing_behind_a_trunk_is_blamed(void)
{
	scan_one_cable("leaf0", SIZE + 1, THOROUGH);
}

static void test_a_far_host(void)
{
	scan_one_cable("host14", 1, THOROUGH);
}

static void test_a_bad_cable_behind_another(void)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		g_auto(Scene) scene = scene_new(CABLE_TEST_AUTO);

		set_loss(&scene, "host0", 1, 2);
		set_loss(&scene, "host14", 1, 50);
		model_find(scene.model, "host14")->ports[1].rcv_errors = 1;
		scene_scan(&scene, seed, 2);
		assert_names(&scene, CHECK_LINK_LOSS, "host0", 1);
		assert_names(&scene, CHECK_LINK_LOSS, "host14", 1);
	}
}

static void scan_one_device(const char *node, const char *named, unsigned port)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		g_auto(Scene) scene = scene_new(THOROUGH);

		model_find(scene.model, node)->drop_percent = 30;
		scene_scan(&scene, seed, 1);
		assert_drops(&scene, named, port, LOSS_WITHOUT_ERRORS);
	}
}

static void test_a_device_that_drops_is_not_a_bad_cable(void)
{
	scan_one_device("host14", "host14", 1);
	scan_one_device("spine1", "spine1", 0);
	scan_one_device("leaf0", "host0", 1);
}

static void test_old_errors_blame_no_cable(void)
{
	g_auto(Scene) scene = scene_new(THOROUGH);

	model_find(scene.model, "host14")->drop_percent = 30;
	model_find(scene.model, "host14")->ports[1].rcv_errors = 1;
	scene_scan(&scene, 0, 1);
	assert_drops(&scene, "host14", 1, LOSS_WITHOUT_ERRORS);
}

static void test_loss_only_with_several_in_flight(void)
{
	g_auto(Scene) scene = scene_new(THOROUGH);

	model_find(scene.model, "host14")->smp_buffers = 1;
	scene_scan(&scene, 0, 1);
	assert_drops(&scene, "host14", 1, LOSS_UNDER_LOAD);
}

static void test_without_counters_no_cable_is_blamed(void)
{
	g_auto(Scene) scene = scene_new(THOROUGH);

	scene.options.counters = false;
	set_loss(&scene, "host14", 1, 30);
	scene_scan(&scene, 0, 1);
	assert_drops(&scene, "host14", 1, LOSS_COUNTERS_UNREAD);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/loss/chance", test_bursts_differ_only_beyond_chance);
	g_test_add_func("/loss/own link", test_loss_on_all_routes_is_the_own_links);
	g_test_add_func("/loss/trunk", test_nothing_behind_a_trunk_is_blamed);
	g_test_add_func("/loss/far host", test_a_far_host);
	g_test_add_func("/loss/two cables", test_a_bad_cable_behind_another);
	g_test_add_func("/loss/device", test_a_device_that_drops_is_not_a_bad_cable);
	g_test_add_func("/loss/old errors", test_old_errors_blame_no_cable);
	g_test_add_func("/loss/under load", test_loss_only_with_several_in_flight);
	g_test_add_func("/loss/no counters", test_without_counters_no_cable_is_blamed);
	return g_test_run();
}
