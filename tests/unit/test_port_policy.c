/* Which port takes a change, what speaks against it, and what its outcome means. */
#include "port/change.h"
#include "snapshots.h"

#include <string.h>

static struct settings settings;

static struct fabric *tree(unsigned spines)
{
	struct fabric *fabric = snapshot_tree(2, spines, 2);

	for_each_port(fabric, port) {
		struct port *at = port_at(fabric, port);

		at->enabled = at->supported =
			(struct rate_set){ 1 << 4, 1 << SPEED_EDR | 1 << SPEED_HDR };
		at->physical_state = PHYSICAL_LINK_UP;
	}
	return fabric;
}

static bool make_plan(struct port_plan *plan, struct fabric *fabric, const char *command,
		      GError **error)
{
	g_auto(GStrv) words = g_strsplit(command, " ", -1);

	g_assert_true(port_plan_parse(plan, words, g_strv_length(words), NULL));
	if (!port_plan_choose(plan, &settings, fabric, error))
		return false;
	plan->before = *port_at(fabric, plan->port);
	return port_plan_complete(plan, &settings, error);
}

static const char *result_of(const struct port_plan *plan, bool yes, bool force)
{
	const struct port_result *result =
		port_result_without_change(plan, (struct port_consent){ yes, force }, NULL);

	return result ? result->name : "goes ahead";
}

static void test_the_end_that_stays_in_reach_is_changed(void)
{
	g_auto(PortPlan) plan = { 0 };

	g_assert_true(make_plan(&plan, tree(2), "disable node3", NULL));
	g_assert_cmpuint(plan.port, ==, snapshot_port(plan.fabric, "leaf1:2"));
	g_assert_true(plan.is_other_end);
	g_assert_cmpstr(plan.undo, ==, "ibvet port enable leaf1:2 --yes");
	g_assert_cmpstr(plan.costs->pdata[0], ==, "1 host loses all connection: node3.");
	g_assert_cmpstr(result_of(&plan, false, false), ==, "planned");
	g_assert_cmpstr(result_of(&plan, false, true), ==, "planned");
	g_assert_cmpstr(result_of(&plan, true, false), ==, "goes ahead");
}

static void test_a_split_or_cutting_oneself_off_needs_force(void)
{
	static const char *const cases[][2] = { { "disable leaf1:3", "splits the fabric" },
						{ "reset leaf0:1", "this host's own way" } };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(PortPlan) plan = { 0 };

		g_assert_true(make_plan(&plan, tree(1), cases[i][0], NULL));
		g_assert_nonnull(strstr(plan.objections->pdata[0], cases[i][1]));
		g_assert_cmpstr(result_of(&plan, true, false), ==, "refused");
		g_assert_cmpstr(result_of(&plan, true, true), ==, "goes ahead");
	}
}

static void test_a_redundant_uplink_costs_only_capacity(void)
{
	g_auto(PortPlan) plan = { 0 };

	g_assert_true(make_plan(&plan, tree(2), "disable leaf1:3", NULL));
	g_assert_cmpuint(plan.objections->len, ==, 0);
	g_assert_nonnull(strstr(plan.costs->pdata[plan.costs->len - 1], "(-50%)"));
}

static void test_speeds_that_the_ends_would_not_share_are_refused(void)
{
	g_auto(PortPlan) plan = { 0 };
	g_auto(PortPlan) too_low = { 0 };
	g_autoptr(GError) error = NULL;
	struct fabric *fabric = tree(2);

	port_at(fabric, snapshot_port(fabric, "node3"))->enabled.speeds = 1 << SPEED_HDR;
	g_assert_true(make_plan(&plan, fabric, "speed leaf1:2 EDR", NULL));
	g_assert_cmpstr(result_of(&plan, true, false), ==, "refused");
	g_assert_false(make_plan(&too_low, tree(2), "speed leaf1:2 SDR", &error));
	g_assert_nonnull(strstr(error->message, "supports no speed up to SDR"));
}

static void test_enabling_an_enabled_port_is_needless(void)
{
	g_auto(PortPlan) plan = { 0 };

	g_assert_true(make_plan(&plan, tree(2), "enable leaf1:3", NULL));
	g_assert_cmpstr(result_of(&plan, true, false), ==, "needless");
	g_assert_null(plan.undo);
}

static void test_a_reset_is_done_only_at_the_old_rate(void)
{
	g_auto(PortPlan) plan = { 0 };

	g_assert_true(make_plan(&plan, tree(2), "reset leaf1:3", NULL));

	struct port after = plan.before;

	g_assert_cmpstr(port_result_after_change(&plan, &after)->name, ==, "done");
	after.rate.lanes = 1;
	g_assert_cmpstr(port_result_after_change(&plan, &after)->name, ==, "slower");
	after.state = PORT_INIT;
	g_assert_cmpstr(port_result_after_change(&plan, &after)->name, ==, "inactive");
	after.state = PORT_DOWN;
	after.physical_state = PHYSICAL_POLLING;
	g_assert_cmpstr(port_result_after_change(&plan, &after)->name, ==, "link_lost");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	/* `enable` looks for a history in the default folder. */
	g_setenv("XDG_STATE_HOME", "/nonexistent", true);
	settings_init(&settings);
	g_test_add_func("/port_policy/the_end_that_stays_in_reach_is_changed",
			test_the_end_that_stays_in_reach_is_changed);
	g_test_add_func("/port_policy/a_split_or_cutting_oneself_off_needs_force",
			test_a_split_or_cutting_oneself_off_needs_force);
	g_test_add_func("/port_policy/a_redundant_uplink_costs_only_capacity",
			test_a_redundant_uplink_costs_only_capacity);
	g_test_add_func("/port_policy/speeds_that_the_ends_would_not_share_are_refused",
			test_speeds_that_the_ends_would_not_share_are_refused);
	g_test_add_func("/port_policy/enabling_an_enabled_port_is_needless",
			test_enabling_an_enabled_port_is_needless);
	g_test_add_func("/port_policy/a_reset_is_done_only_at_the_old_rate",
			test_a_reset_is_done_only_at_the_old_rate);
	return g_test_run();
}
