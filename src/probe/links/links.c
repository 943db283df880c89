#include "probe/links/links.h"

#include "base/error.h"
#include "fabric/planes.h"
#include "probe/all_rails.h"
#include "probe/failures.h"
#include "probe/limits.h"
#include "probe/links/adaptive_plan.h"
#include "probe/links/endpoints.h"

enum {
	SPARE_ROUTES = 2, /* across each channel of a plan, for the flows that follow up on it */
};

#define SHORTEST_BURN_S 0.1
#define LONGEST_BURN_S 10.0

struct link_probe {
	struct prober prober;
	const struct link_request *request;
	struct link_survey *survey;
	GPtrArray *burn_plan; /* of arrays of struct flow */
	guint burn_rounds, burn_endpoints; /* the latter: the endpoints that its plan counts on */
};

static struct link_probe *probe_new(const struct probe_request *request,
				    const struct link_request *links, struct fabric *fabric)
{
	struct link_probe *probe = g_new0(struct link_probe, 1);

	prober_init(&probe->prober, request, fabric);
	probe->prober.probing->pattern = links->links ? "links" : "all-links";
	probe->prober.probing->is_of_links = true;
	probe->request = links;
	probe->prober.probing->routes = links->read_counters ? ROUTES_LIVE : ROUTES_STORED;
	probe->prober.probing->routes_time_us = links->read_counters ? 0 : fabric->time_us;
	return probe;
}

static void make_plans(struct link_probe *probe)
{
	const struct probe_options *options = probe->prober.options;
	enum traffic_test test = options->tests ? g_bit_nth_lsf(options->tests, -1) : TEST_WRITE_BW;
	uint32_t bytes = options->sizes->len ? g_array_index(options->sizes, uint32_t, 0) : 0;

	probe->survey = link_survey_new(&probe->prober, probe->request,
					prober_traffic(&probe->prober, test, bytes));
}

void link_probe_finish(struct link_probe *probe, struct probe_result *result)
{
	g_clear_pointer(&probe->burn_plan, g_ptr_array_unref);
	g_clear_pointer(&probe->survey, link_survey_free);
	prober_finish(&probe->prober, result);
	g_free(probe);
}

/* Each channel of the route could turn out a suspect, and then needs flows without the others. */
static void choose_with_spares(struct link_probe *probe, const struct flow_route *route,
			       bool *is_chosen)
{
	struct route_finder *finder = probe->survey->finder;
	struct flow_route spare;

	is_chosen[route->from] = is_chosen[route->to] = true;
	for (unsigned hop = 0; hop < route->length; hop++)
		for (int avoids = 0; avoids < 2; avoids++) {
			for (unsigned i = 0; i < route->length; i++)
				route_finder_set_flag(
					finder, route->channels[i], CHANNEL_AVOIDED,
					avoids || probe->survey->wanted[route->channels[i]]);
			for (int i = 0; i < SPARE_ROUTES &&
					route_finder_across(finder, route->channels[hop], &spare);
			     i++)
				is_chosen[spare.from] = is_chosen[spare.to] = true;
		}
	for (unsigned i = 0; i < route->length; i++)
		route_finder_set_flag(finder, route->channels[i], CHANNEL_AVOIDED, false);
}

static void choose_for_plans(struct link_probe *probe, bool *is_chosen)
{
	make_plans(probe);
	for (guint round = 0; round < probe->survey->plan->len; round++)
		for (guint i = 0; i < ((GArray *)probe->survey->plan->pdata[round])->len; i++)
			choose_with_spares(probe, route_at(probe->survey->plan->pdata[round], i),
					   is_chosen);
	for (guint round = 0; round < probe->survey->adaptive_plan->len; round++)
		for (guint i = 0; i < ((GArray *)probe->survey->adaptive_plan->pdata[round])->len;
		     i++)
			is_chosen[flow_at(probe->survey->adaptive_plan->pdata[round], i)->from] =
				true;
}

GArray *choose_hosts(const struct probe_request *request, const struct link_request *links,
		     struct fabric *fabric)
{
	struct link_probe *probe = probe_new(request, links, fabric);
	GArray *targets = targets_new();

	add_endpoints_by_name(&probe->prober, targets);

	g_autofree bool *is_chosen = g_new0(bool, probe->prober.endpoint_states->len + 1);

	if (links->links)
		choose_for_plans(probe, is_chosen);
	for_each_endpoint(probe->prober.probing, endpoint)
		if (!links->links || is_chosen[endpoint])
			targets_add(targets, endpoint_at(probe->prober.probing, endpoint)->host,
				    NULL);
	targets_finish(targets);
	link_probe_finish(probe, NULL);
	return targets;
}

struct link_probe *link_probe_start(const struct probe_request *request,
				    const struct link_request *links, struct fabric *fabric,
				    GError **error)
{
	struct link_probe *probe = probe_new(request, links, fabric);
	g_autoptr(GPtrArray) hosts = hosts_of(request->targets);

	if (request->options->dry_run && hosts->len) {
		add_endpoints_by_name(&probe->prober, request->targets);
	} else if (hosts->len) {
		if (!prober_launch(&probe->prober, hosts, error)) {
			link_probe_finish(probe, NULL);
			return NULL;
		}
		add_endpoints_by_guid(&probe->prober, request->targets);
	}
	make_plans(probe);
	return probe;
}

bool link_probe_has_flows(const struct link_probe *probe)
{
	return link_survey_rounds(probe->survey);
}

void link_probe_announce(const struct link_probe *probe)
{
	unsigned rounds = link_survey_rounds(probe->survey) +
			  (probe->request->links ? 0 : all_rails_rounds(&probe->prober));

	prober_announce(&probe->prober, rounds_seconds(&probe->survey->tester->traffic, rounds),
			false);
}

static void report_lost_links(struct prober *prober, const bool *chosen)
{
	for_each_port(prober->fabric, port) {
		if (!chosen || !chosen[port] || lead_plane(prober->fabric, port) != port ||
		    peer_of(prober->fabric, port) != NONE)
			continue;

		struct finding *finding =
			finding_add(prober->findings, CHECK_PROBE_UNTESTED, SEVERITY_WARNING,
				    "has no link now, or none that answers");

		finding_add_end(finding, port);
		finding_set_action(finding, "run 'ibvet scan'");
	}
}

void link_probe_run(struct link_probe *probe)
{
	struct prober *prober = &probe->prober;

	report_lost_links(prober, probe->request->links);
	if (!probe->request->links)
		report_odd_limits(prober);
	link_survey_run(probe->survey);
	if (!probe->request->links)
		test_all_rails(prober, &probe->survey->tester->traffic);
	report_slow_hosts(prober);
}

static bool has_static_trunk(const struct route_finder *finder)
{
	for_each_port(finder->fabric, channel)
		if (finder->is_routed[channel] && link_joins_switches(finder->fabric, channel))
			return true;
	return false;
}

/* Anew when a host drops out, so that others take over the links that its flows crossed. */
static void plan_burn(struct link_probe *probe)
{
	guint testable = 0;

	for_each_endpoint(probe->prober.probing, endpoint)
		testable += is_testable(&probe->prober, endpoint);
	if (probe->burn_plan && testable == probe->burn_endpoints)
		return;
	probe->burn_endpoints = testable;
	g_clear_pointer(&probe->burn_plan, g_ptr_array_unref);
	probe->burn_plan = plan_adaptive(probe->survey->tester, probe->survey->wanted);
	if (probe->burn_plan->len && !has_static_trunk(probe->survey->finder))
		return;

	g_autoptr(GPtrArray) routed = plan_burn_in(probe->survey->finder);

	for (guint i = 0; i < routed->len; i++)
		g_ptr_array_add(probe->burn_plan,
				flows_along(probe->prober.fabric, routed->pdata[i]));
}

void link_probe_burn(struct link_probe *probe, int64_t until_us, const char *activity)
{
	struct prober *prober = &probe->prober;
	struct probing *probing = prober->probing;
	struct traffic traffic = probe->survey->tester->traffic;
	guint measurements = probing->measurements->len, rounds = probing->rounds;
	bool has_flows = true;

	plan_burn(probe);
	prober_begin(prober, activity, 0);
	for (int64_t left_us; has_flows && probe->burn_plan->len &&
			      !prober->probing->was_interrupted &&
			      (left_us = until_us - g_get_monotonic_time()) > 0;) {
		GArray *flows =
			probe->burn_plan->pdata[probe->burn_rounds++ % probe->burn_plan->len];

		traffic.seconds = CLAMP(left_us / 1e6, SHORTEST_BURN_S, LONGEST_BURN_S);
		round_run(prober, &traffic, flows, false);
		diagnose_failures(prober, &traffic, flows);
		has_flows = probing->measurements->len > measurements;
		g_array_set_size(probing->measurements, measurements);
	}
	probing->rounds = rounds;
}
