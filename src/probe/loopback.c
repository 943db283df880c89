#include "probe/loopback.h"

GArray *run_loopbacks(struct prober *prober, const struct traffic *traffic, const GArray *endpoints,
		      bool uses_all_rails)
{
	GArray *flows = flows_new();
	struct traffic one_way = *traffic;

	one_way.both_ways = false;
	for (guint i = 0; i < endpoints->len; i++)
		flows_add(flows, member_at(endpoints, i), member_at(endpoints, i), 0)
			->uses_all_rails = uses_all_rails;
	round_run(prober, &one_way, flows, true);
	return flows;
}

double figure_of_flow(const struct prober *prober, const struct flow *flow)
{
	return flow_succeeded(prober, flow) ? measurement_of_flow(prober, flow)->figure : 0;
}
