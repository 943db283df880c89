#include "run/soak_load.h"

#include "base/error.h"
#include "fabric/lookup.h"

#define SHORTEST_TEST_S 0.1
#define LONGEST_TEST_S 1.0
/* Enough for the rounds of a large fabric to fit into a short soak. */
#define TESTS_IN_A_SOAK 100

bool soak_load_start(struct soak_load *load, const struct settings *settings, double soak_seconds,
		     struct wire *wire, struct run **plan, GError **error)
{
	double seconds = CLAMP(soak_seconds / TESTS_IN_A_SOAK, SHORTEST_TEST_S, LONGEST_TEST_S);

	if (!link_test_init(&load->test, settings, seconds, error) ||
	    !(load->routes = wire_scan(wire, SCAN_ROUTES, error)) ||
	    !link_test_start(&load->test, wire, load->routes, NULL, error))
		return false;
	if (!load->test.awaits_consent && link_probe_has_flows(load->test.probe))
		return true;
	*plan = run_link_test(&load->test, g_steal_pointer(&load->routes));
	return fail(error, "%s",
		    load->test.awaits_consent ? CONSENT_NEEDED
					      : "--load needs two hosts that can reach each other; "
						"name them with --hosts");
}

void soak_load_work(struct soak_load *load, int64_t until_us, const char *progress)
{
	if (!load->is_tested)
		link_probe_run(load->test.probe);
	load->is_tested = true;
	link_probe_burn(load->test.probe, until_us, progress);
}

/* Links that have left the fabric since are dropped; the scan reports that. */
static void renumber_ports(struct probing *probing, const struct fabric *before,
			   const struct run *run)
{
	g_autofree uint32_t *now = fabric_match_ports(before, run->fabric);
	guint kept = 0;

	for_each_endpoint(probing, index)
		endpoint_at(probing, index)->port = now[endpoint_at(probing, index)->port];
	for (guint i = 0; i < probing->links->len; i++) {
		struct probed_link link = *probed_link_at(probing, i);

		link.port = now[link.port];
		if (link.port == NONE)
			continue;
		link.carriage = trend_carriage(run->trend, run->fabric, link.port);
		*probed_link_at(probing, kept++) = link;
	}
	g_array_set_size(probing->links, kept);
}

void soak_load_finish(struct soak_load *load, struct run *run)
{
	g_auto(Locator) locator = { .fabric = run->fabric };
	struct probe_result result;

	link_test_finish(&load->test, &result);
	findings_describe_ends(result.findings, load->routes);
	for_each_finding(result.findings, finding)
		finding_locate_ends(finding, &locator);
	renumber_ports(result.probing, load->routes, run);
	run_add_probe(run, &result);
}

void soak_load_clear(struct soak_load *load)
{
	link_test_clear(&load->test);
	fabric_free(load->routes);
}
