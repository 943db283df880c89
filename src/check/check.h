#pragma once

/* From a snapshot and rules to findings, one for each symptom. Triage then merges them. */

#include "finding/finding.h"
#include "finding/rules.h"
#include "plan/match.h"
#include "route/analysis.h"
#include "trend/trend.h"

struct check_input {
	const struct fabric *fabric;
	const struct rules *rules;
	const struct trend *trend; /* up to `fabric`; NULL without a baseline */
	bool is_soak; /* the baseline is of this same run, so nobody should have touched the fabric
		       */
	const struct plan_match *plan; /* or NULL */
	const struct analysis *analysis; /* or NULL */
};

typedef void check_family(const struct check_input *input, GPtrArray *findings);

check_family check_reach, check_links, check_rates, check_counters, check_identities,
	check_managers, check_firmware, check_routes, check_multicast, check_partitions,
	check_uplinks, check_rails;
/* This one after those: it also adds the plan's labels and racks to the findings before it. */
check_family check_cabling;
/* This one last: it drops the findings that are outside the analysis's scope. */
check_family narrow_to_scope;
/* That without the finding about hosts that are absent. */
check_family drop_outside_scope;
/* All of the above. */
check_family check_everything;

/* For a port without a link: it is disabled, or the port is that the history says it led to. */
bool link_is_disabled(const struct fabric *fabric, uint32_t port);
