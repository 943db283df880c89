#include "cli/load.h"

#include "base/error.h"
#include "cli/outcome.h"
#include "fabric/lookup.h"
#include "fabric/names.h"

#define SHORTEST_TEST_S 0.1
#define LONGEST_TEST_S 1.0
/* Enough for the rounds of a large fabric to fit into a short soak. */
#define TESTS_IN_A_SOAK 100

bool load_start(struct load *load, const struct options *options, struct wire *wire, GError **error)
{
	double seconds =
		CLAMP(options->duration_s / TESTS_IN_A_SOAK, SHORTEST_TEST_S, LONGEST_TEST_S);
	struct probe_result plan;

	if (!traffic_run_init(&load->run, options, seconds, error) ||
	    !(load->routes = wire_scan(wire, SCAN_ROUTES, error)) ||
	    !traffic_run_start(&load->run, options, wire, load->routes, NULL, error))
		return false;
	if (!load->run.awaits_consent && link_probe_has_flows(load->run.probe))
		return true;
	link_probe_run(load->run.probe);
	traffic_run_finish(&load->run, &plan);
	conclude_probe(options, load->routes, &plan);
	fflush(stdout);
	return fail(error, "%s",
		    load->run.awaits_consent ? CONSENT_NEEDED
					     : "--load needs two hosts that can reach each other; "
					       "name them with --hosts");
}

void load_work(void *context, int64_t until_us, const char *progress)
{
	struct load *load = context;

	if (!load->is_tested)
		link_probe_run(load->run.probe);
	load->is_tested = true;
	link_probe_burn(load->run.probe, until_us, progress);
}

/* A finding that loses all its ends says in words where it was. */
static void move_finding(struct finding *finding, const struct fabric *before,
			 const uint32_t *moved)
{
	uint32_t first = finding->ends->len ? finding_end(finding, 0) : NONE;

	for (guint end = finding->ends->len; end--;) {
		uint32_t *port = &g_array_index(finding->ends, uint32_t, end);

		*port = moved[*port];
		if (*port == NONE)
			g_array_remove_index(finding->ends, end);
	}
	if (first == NONE || finding->ends->len)
		return;

	g_autofree char *message = finding->message;

	finding->message = g_strdup_printf("%s: %s", port_label(before, first).text, message);
	g_clear_pointer(&finding->plural, g_free);
}

/* What has left the fabric since is dropped; the scan reports that. */
static void move_to(struct probe_result *result, const struct fabric *before, const uint32_t *moved)
{
	GArray *links = result->probing->links;
	guint kept = 0;

	for_each_endpoint(result->probing, index)
		endpoint_at(result->probing, index)->port =
			moved[endpoint_at(result->probing, index)->port];
	for (guint i = 0; i < links->len; i++) {
		struct probed_link link = *probed_link_at(result->probing, i);

		if ((link.port = moved[link.port]) != NONE)
			*probed_link_at(result->probing, kept++) = link;
	}
	g_array_set_size(links, kept);
	for (guint i = 0; i < result->findings->len; i++)
		move_finding(result->findings->pdata[i], before, moved);
}

void load_finish(struct load *load, const struct watch *watch, struct probe_result *result)
{
	g_autofree uint32_t *moved = fabric_match_ports(load->routes, watch->last);

	traffic_run_finish(&load->run, result);
	move_to(result, load->routes, moved);
	watch->last->topics |= load->routes->topics & 1U << TOPIC_THROUGHPUT;
	for (guint i = 0; i < result->probing->links->len; i++) {
		struct probed_link *link = probed_link_at(result->probing, i);

		link->carriage = trend_carriage(watch->trend, watch->last, link->port);
	}
}

void load_clear(struct load *load)
{
	traffic_run_clear(&load->run);
	fabric_free(load->routes);
}
