#pragma once

/*
 * Every adapter-to-adapter path. All paths to one LID form a tree, so each switch is visited once
 * for each LID, not once for each pair.
 */

#include "route/cycles.h"
#include "route/ways.h"

enum {
	MAX_PATH_LINKS = 64
}; /* longer paths share the histogram's last bin */

/* One cause of broken paths. */
struct route_fault {
	enum fate fate;
	GArray *ports; /* where they end; for a loop, the exit of each switch on it */
	uint64_t pairs; /* of source and destination, however many LIDs that has */
	unsigned destinations;
	uint32_t first_destination, last_destination;
	unsigned first_lid;
};

struct port_load {
	uint64_t paths; /* of a source and a destination LID, that leave by this port */
	uint32_t lids; /* destination LIDs among them */
};

struct route_survey {
	uint64_t pairs;
	uint64_t paths, broken_paths, unknown_paths; /* a path is a source and a destination LID */
	uint64_t paths_by_links[MAX_PATH_LINKS + 1]; /* of those that arrive */
	unsigned adaptive_switches, unchecked_switches; /* the latter have unknown groups */
	GArray *targets; /* of struct route_target: the LIDs that the paths lead to */
	struct ways *ways; /* NULL unless a switch has trusted groups */
	struct port_load *loads; /* by port */
	GPtrArray *faults;
	struct cycles credit_loops; /* of exits, each waiting for the next */
};

/*
 * Follows the paths between the nodes for which `hosts` is true, or between all hosts if it is
 * NULL. Free the result with route_survey_free().
 */
struct route_survey *route_survey_new(const struct fabric *fabric, const bool *hosts);
void route_survey_free(struct route_survey *survey);
typedef struct route_survey RouteSurvey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RouteSurvey, route_survey_free)

struct load_bin {
	uint64_t paths;
	unsigned links;
};

/*
 * Returns how many links between switches carry how many paths, as an array of struct load_bin,
 * lowest load first. Each direction counts as a link. The caller frees the array.
 */
GArray *route_load_histogram(const struct route_survey *survey, const struct fabric *fabric);
