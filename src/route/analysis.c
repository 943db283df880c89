#include "route/analysis.h"

struct analysis *analysis_new(const struct fabric *fabric, const GPtrArray *host_names,
			      unsigned service_level)
{
	struct analysis analysis = { .shape = shape_new(fabric),
				     .scope =
					     host_names->len ? scope_new(fabric, host_names) : NULL,
				     .service_level = service_level };

	if (fabric->topics & 1U << TOPIC_ROUTING)
		analysis.routes =
			route_survey_new(fabric, analysis.scope ? analysis.scope->hosts : NULL);
	if (analysis.scope)
		scope_add_links(analysis.scope, fabric, analysis.routes);
	return g_memdup2(&analysis, sizeof(analysis));
}

void analysis_free(struct analysis *analysis)
{
	shape_free(analysis->shape);
	route_survey_free(analysis->routes);
	scope_free(analysis->scope);
	g_free(analysis);
}
