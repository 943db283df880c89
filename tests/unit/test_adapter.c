/* What kernels and real devices may do, and ibsim never does. */
#include "scanning.h"

#include "fabric/summary.h"

#include <string.h>

static enum reading reading_at(const struct fabric *fabric, const char *name)
{
	for_each_node(fabric, node)
		if (g_str_equal(node_at(fabric, node)->description, name))
			return counters_of(fabric, port_index(fabric, node, 1))->reading;
	g_assert_not_reached();
}

static void assert_whole_scan(struct model_wire *wire, struct collect_options options)
{
	g_autoptr(Fabric) fabric = scan(wire, options);

	assert_equals_model(fabric, wire->model);
	assert_healthy(fabric);
}

static void test_redirection_is_followed_and_costs_no_try(void)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) plain = model_wire_new(model, 0), wire = model_wire_new(model, 0);
	struct collect_options options = scan_options();

	options.limits.retries = 0;
	assert_whole_scan(plain, options);
	model_find(model, "host4")->agent_queue_pair = 7;
	model_find(model, "leaf1")->agent_queue_pair = 9;
	assert_whole_scan(wire, options);
	g_assert_cmpuint(wire->mads, ==, plain->mads + 2);
}

static void test_endless_redirection_is_a_refusal(void)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);

	model_find(model, "host4")->agent_queue_pair = 7;
	model_find(model, "host4")->agent_moves = true;

	g_autoptr(Fabric) fabric = scan(wire, scan_options());

	g_assert_cmpint(reading_at(fabric, "host4"), ==, READING_REFUSED);
}

static void test_port_select_need_not_be_echoed(void)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);

	model_find(model, "host4")->forgets_port_select = true;
	assert_whole_scan(wire, scan_options());
}

static void test_a_local_smp_that_the_driver_drops_is_lost_like_any(void)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	g_autoptr(GError) error = NULL;
	struct collect_options options = scan_options();

	wire->local_smps_to_fail = 1;
	assert_whole_scan(wire, options);
	wire->local_smps_to_fail = 2 * (options.limits.retries + 1);
	assert_whole_scan(wire, options);
	wire->local_smps_to_fail = UINT_MAX;
	g_assert_null(collect(&wire->transport, &options, &error));
	g_assert_nonnull(strstr(error->message, "M_Key"));
}

static void test_no_more_smps_than_the_kernel_sends(void)
{
	g_autoptr(Model) model = model_fat_tree(12);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	struct collect_options options = scan_options();

	options.limits.smp_window = options.limits.device_window = MAX_SMP_WINDOW;
	wire->jitter_us = 100000;
	assert_whole_scan(wire, options);
	g_assert_cmpuint(wire->peak_smps, ==, 128);
}

static void test_a_limited_member_provokes_no_violation(void)
{
	g_autoptr(Model) model = model_fat_tree(3);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	struct collect_options options = scan_options();

	wire->transport.is_limited_member = true;
	for (unsigned i = 0; i < model->nodes->len; i++)
		model_node(model, i)->is_limited_member = true;
	model_find(model, "host4")->is_limited_member = false;
	model_find(model, "leaf1")->is_limited_member = false;

	g_autoptr(Fabric) fabric = scan(wire, options);
	g_autoptr(GPtrArray) findings = findings_of(fabric);
	g_autofree bool *everything = g_new(bool, fabric->ports->len);

	g_assert_cmpuint(findings->len, ==, 1);
	g_assert_nonnull(
		strstr(finding_of(findings, CHECK_COUNTER_UNREADABLE)->action, "full member"));
	g_assert_false(fabric_summary(fabric).complete);
	memset(everything, true, fabric->ports->len);
	g_assert_true(collect_counters(&wire->transport, &options, fabric, everything, 0, NULL));
	g_assert_cmpint(reading_at(fabric, "host4"), ==, READING_OK);
	g_assert_cmpint(reading_at(fabric, "leaf1"), ==, READING_OK);
	g_assert_cmpint(reading_at(fabric, "host5"), ==, READING_NO_PARTITION);
	g_assert_cmpint(reading_at(fabric, "spine0"), ==, READING_NO_PARTITION);
	for (unsigned i = 0; i < model->nodes->len; i++)
		g_assert_cmpuint(model_node(model, i)->p_key_violations, ==, 0);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/adapter/redirection", test_redirection_is_followed_and_costs_no_try);
	g_test_add_func("/adapter/endless redirection", test_endless_redirection_is_a_refusal);
	g_test_add_func("/adapter/port select", test_port_select_need_not_be_echoed);
	g_test_add_func("/adapter/local SMP",
			test_a_local_smp_that_the_driver_drops_is_lost_like_any);
	g_test_add_func("/adapter/kernel's window", test_no_more_smps_than_the_kernel_sends);
	g_test_add_func("/adapter/limited member", test_a_limited_member_provokes_no_violation);
	return g_test_run();
}
