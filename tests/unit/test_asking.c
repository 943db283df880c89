/* When a kind of device is left alone, and when it is not. */
#include "scanning.h"

#include "collect/asking.h"

enum {
	SIZE = 10,
	HOSTS = SIZE * SIZE,
	SMP_CLASS = 0x81,
	NODE_INFO = 0x11,
};

static void count(void *context, enum outcome outcome, const uint8_t *mad)
{
	(*(unsigned **)context)[outcome]++;
}

/* Asks all hosts one by one, of which the first `failing` do so in this way. */
static unsigned queries_sent(unsigned failing, unsigned way, unsigned *outcomes)
{
	g_autoptr(Model) model = model_fat_tree(SIZE);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	struct collect_options options = scan_options();
	g_autoptr(Fabric) fabric = scan(wire, options);
	unsigned before = wire->mads;

	options.limits.gmp_window = 1;
	options.limits.timeout_ms = 10;
	options.limits.retries = 0;

	struct asker *asker = asker_new(&wire->transport, &options, fabric, NULL);

	for_each_node(fabric, node) {
		struct model_node *host = model_find(model, node_at(fabric, node)->description);

		if (host->is_switch)
			continue;
		if (failing) {
			host->vendor_class = way;
			failing--;
		}
		asker_ask(asker, &(struct asker_request){ .port = node_main_port(fabric, node),
							  .management_class = VENDOR_CLASS,
							  .answer = count,
							  .context = &outcomes,
							  .context_size = sizeof(outcomes) });
	}
	g_assert_true(asker_finish(asker, NULL));
	return wire->mads - before;
}

static void test_the_first_to_fail_do_not_cost_the_rest(void)
{
	for (unsigned way = VENDOR_REFUSES; way <= VENDOR_IS_SILENT; way++)
		for (unsigned failing = 0; failing < HOSTS; failing += 9) {
			unsigned outcomes[OUTCOME_UNANSWERED + 1] = { 0 };

			g_assert_cmpuint(queries_sent(failing, way, outcomes), ==, HOSTS);
			g_assert_cmpuint(outcomes[OUTCOME_ANSWERED], ==, HOSTS - failing);
		}
}

static void test_a_silent_kind_costs_a_sample(void)
{
	unsigned outcomes[OUTCOME_UNANSWERED + 1] = { 0 };

	g_assert_cmpuint(queries_sent(HOSTS, VENDOR_IS_SILENT, outcomes), ==, 8);
	g_assert_cmpuint(outcomes[OUTCOME_UNANSWERED], ==, HOSTS);
}

static void test_an_adapters_port_without_a_cable_has_no_address(void)
{
	g_autoptr(Model) model = model_fat_tree(2);
	g_autoptr(ModelWire) wire = model_wire_new(model, 0);
	struct collect_options options = scan_options();
	unsigned counts[OUTCOME_UNANSWERED + 1] = { 0 }, *outcomes = counts;

	model_find(model, "host3")->port_count = 2;

	g_autoptr(Fabric) fabric = scan(wire, options);
	struct asker *asker = asker_new(&wire->transport, &options, fabric, NULL);

	for_each_port(fabric, port)
		asker_ask(asker, &(struct asker_request){ .port = port,
							  .management_class = SMP_CLASS,
							  .attribute = NODE_INFO,
							  .answer = count,
							  .context = &outcomes,
							  .context_size = sizeof(outcomes) });
	g_assert_true(asker_finish(asker, NULL));
	g_assert_cmpuint(counts[OUTCOME_UNANSWERED], ==, 1);
	g_assert_cmpuint(counts[OUTCOME_ANSWERED], ==, fabric->ports->len - 1);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/asking/first to fail", test_the_first_to_fail_do_not_cost_the_rest);
	g_test_add_func("/asking/silent kind", test_a_silent_kind_costs_a_sample);
	g_test_add_func("/asking/no cable", test_an_adapters_port_without_a_cable_has_no_address);
	return g_test_run();
}
