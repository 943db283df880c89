/* Scans of sick fabrics. Times are on the model's clock, so they do not depend on the machine. */
#include "scanning.h"

#include "fabric/summary.h"

static unsigned count_mads(unsigned size, struct collect_options options)
{
	g_autoptr(Model) model = model_fat_tree(size);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);

	fabric_free(scan(wire, options));
	return wire->mads;
}

static void test_any_one_mad_may_fail(void)
{
	unsigned mads = count_mads(3, scan_options());

	for (enum mishap mishap = LOST; mishap < MISHAP_COUNT; mishap++)
		for (unsigned n = 1; n <= mads; n++) {
			g_autoptr(Model) model = model_fat_tree(3);
			g_autoptr(ModelWire) wire = model_wire_new(model, n);

			wire->fateful_mad = n;
			wire->mishap = mishap;

			g_autoptr(Fabric) fabric = scan(wire, scan_options());

			assert_equals_model(fabric, model);
			assert_healthy(fabric);
		}
}

static void scan_with_loss(unsigned seed, unsigned index, unsigned port)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) wire = model_wire_new(model, seed);
	struct model_node *node = model_node(model, index);
	struct collect_options options = scan_options();

	if (!node->ports[port].peer)
		return;
	node->ports[port].loss_percent = 30;
	options.cable_test = CABLE_TEST_AUTO;

	g_autoptr(Fabric) fabric = scan(wire, options);
	g_autoptr(GPtrArray) findings = findings_of(fabric);
	const struct finding *first = findings->len ? findings->pdata[0] : NULL;

	assert_equals_model(fabric, model);
	if (findings->len != 1 || first->check != &checks[CHECK_LINK_LOSS] ||
	    !names_port(first, fabric, node->name, port))
		g_error("seed %u, %s port %u: %u findings, the first %s", seed, node->name, port,
			findings->len, first ? first->message : "missing");
}

static void test_a_lossy_cable_is_named_and_hides_nothing(void)
{
	enum {
		FIRST_LEAF = 12,
		LEAVES = 3
	};

	for (unsigned seed = 0; seed < 100; seed++)
		for (unsigned leaf = FIRST_LEAF; leaf < FIRST_LEAF + LEAVES; leaf++)
			for (unsigned port = 1; port <= 6; port++)
				scan_with_loss(seed, leaf, port);
}

static int64_t time_scan(unsigned dead_leaves)
{
	g_autoptr(Model) model = model_fat_tree(20);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);

	for (unsigned i = 1; i <= dead_leaves; i++)
		model_find(model, label_printf("leaf%u", i).text)->dead = true;

	g_autoptr(Fabric) fabric = scan(wire, scan_options());
	g_autoptr(GPtrArray) findings = findings_of(fabric);

	g_assert_cmpuint(fabric->nodes->len, ==, model->nodes->len - 21 * dead_leaves);
	g_assert_cmpuint(findings->len, ==, dead_leaves > 0);
	if (dead_leaves)
		g_assert_cmpuint(finding_of(findings, CHECK_UNREACHABLE)->ends->len, ==,
				 20 * dead_leaves);
	return fabric->duration_us;
}

static void test_dead_leaves_cost_little_time(void)
{
	g_assert_cmpint(time_scan(3) - time_scan(0), <, 5 * G_USEC_PER_SEC);
}

static void test_a_slow_switch_is_not_flooded(void)
{
	g_autoptr(Model) model = model_fat_tree(4);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	struct model_node *slow = model_add(model, true, 64);

	model_connect(model_find(model, "spine0"), 8, slow, 1);
	slow->delay_us = 300000;

	g_autoptr(Fabric) fabric = scan(wire, scan_options());

	assert_equals_model(fabric, model);
	assert_healthy(fabric);
	g_assert_cmpuint(slow->peak_in_flight, <=, default_engine_limits.device_window);
}

static void pull_trunk(struct model *model)
{
	model_unplug(model_find(model, "leaf1"), 4);
}

static void move_host(struct model *model)
{
	model_unplug(model_find(model, "host4"), 1);
	model_connect(model_find(model, "host4"), 1, model_find(model, "spine2"), 5);
	model_find(model, "spine2")->state_changed = true;
}

static void plug_trunk(struct model *model)
{
	model_connect(model_find(model, "spine0"), 6, model_find(model, "spine2"), 6);
	model_find(model, "spine0")->state_changed = model_find(model, "spine2")->state_changed =
		true;
}

/* Every LID is still in use, but by another node. */
static void reassign_lids(struct model *model)
{
	for (unsigned i = 1; i < model->nodes->len; i++)
		model_node(model, i)->lid = model->nodes->len + 1 - i;
}

/*
 * A change before the scan has looked is no change. After that, the scan must say so and show the
 * new state. Only the last look itself can be too early.
 */
static void test_change_in_mid_scan(const void *data)
{
	void (*const *change)(struct model *) = data;
	enum {
		LAST_LOOK_MADS = 45
	};
	unsigned mads = count_mads(3, scan_options()), reported = 0;

	for (unsigned n = 1; n + LAST_LOOK_MADS <= mads; n++) {
		g_autoptr(Model) model = model_fat_tree(3);
		g_autoptr(ModelWire) wire = model_wire_new(model, n);

		wire->fateful_mad = n;
		wire->change = *change;

		g_autoptr(Fabric) fabric = scan(wire, scan_options());
		g_autoptr(GPtrArray) findings = findings_of(fabric);

		g_test_message("at MAD %u", n);
		assert_equals_model(fabric, model);
		for (guint i = 0; i < findings->len; i++)
			g_assert_cmpstr(((struct finding *)findings->pdata[i])->check->name, ==,
					"scan.changed");
		reported += findings->len > 0;
	}
	g_assert_cmpuint(reported, >, mads / 4);
}

static void assert_broken(struct model *model, const char *node, unsigned port,
			  unsigned nodes_found)
{
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	struct collect_options options = scan_options();

	options.cable_test = CABLE_TEST_AUTO;

	g_autoptr(Fabric) fabric = scan(wire, options);
	g_autoptr(GPtrArray) findings = findings_of(fabric);

	g_assert_true(names_port(finding_of(findings, CHECK_BAD_REPLY), fabric, node, port));
	g_assert_cmpuint(fabric->nodes->len, ==, nodes_found);
	g_assert_false(fabric_summary(fabric).complete);
}

static void test_garbage(void)
{
	enum {
		NODES = 15,
		LEAF_AND_HOSTS = 4
	};

	for (unsigned kind = 0; kind < 6; kind++)
		for (unsigned is_switch = 0; is_switch < 2; is_switch++) {
			g_autoptr(Model) model = model_fat_tree(3);
			struct model_node *node = model_find(model, is_switch ? "leaf1" : "host4");
			int *lies[] = { &node->told_port_count, &node->told_port_count,
					&node->told_local_port, &node->told_local_port,
					&node->told_type };
			static const int values[] = { 255, 0, 200, 0, 9 };

			if (kind < G_N_ELEMENTS(values))
				*lies[kind] = values[kind];
			else
				node->guid_changes = true;
			if (is_switch)
				assert_broken(model, "spine0", 2, NODES - LEAF_AND_HOSTS);
			else
				assert_broken(model, "leaf1", 2, NODES - !node->guid_changes);
		}
}

static void test_counter_near_the_end_of_64_bits(void)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);

	model_find(model, "leaf1")->ports[4].wide_rcv_errors = UINT64_MAX - 39;

	g_autoptr(Fabric) fabric = scan(wire, scan_options());
	g_autoptr(GPtrArray) findings = findings_of(fabric);

	g_assert_cmpuint(findings->len, ==, 1);
	g_assert_true(
		names_port(finding_of(findings, CHECK_COUNTER_IMPLAUSIBLE), fabric, "leaf1", 4));
}

static void test_deadline_bounds_the_scan(void)
{
	for (int64_t deadline_us = 1000; deadline_us < 2000000; deadline_us *= 2) {
		g_autoptr(Model) model = model_fat_tree(4);
		g_autoptr(ModelWire) wire = model_wire_new(model, 0);
		struct collect_options options = scan_options();

		model_find(model, "leaf1")->dead = true;
		options.deadline_us = deadline_us;

		g_autoptr(Fabric) fabric = scan(wire, options);
		g_autoptr(GPtrArray) findings = findings_of(fabric);

		g_assert_cmpint(wire->now_us, <=, deadline_us + 100001);
		g_assert_nonnull(finding_of(findings, CHECK_SCAN_INCOMPLETE));
		g_assert_false(fabric_summary(fabric).complete);
	}
}

int main(int argc, char **argv)
{
	static void (*const changes[])(struct model *) = { pull_trunk, move_host, plug_trunk,
							   reassign_lids };

	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/survival/any one MAD", test_any_one_mad_may_fail);
	g_test_add_func("/survival/lossy cable", test_a_lossy_cable_is_named_and_hides_nothing);
	g_test_add_func("/survival/dead leaves", test_dead_leaves_cost_little_time);
	g_test_add_func("/survival/slow switch", test_a_slow_switch_is_not_flooded);
	g_test_add_data_func("/survival/cable pulled", &changes[0], test_change_in_mid_scan);
	g_test_add_data_func("/survival/host moved", &changes[1], test_change_in_mid_scan);
	g_test_add_data_func("/survival/cable plugged", &changes[2], test_change_in_mid_scan);
	g_test_add_data_func("/survival/LIDs reassigned", &changes[3], test_change_in_mid_scan);
	g_test_add_func("/survival/garbage", test_garbage);
	g_test_add_func("/survival/huge counter", test_counter_near_the_end_of_64_bits);
	g_test_add_func("/survival/deadline", test_deadline_bounds_the_scan);
	return g_test_run();
}
