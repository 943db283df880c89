#pragma once

/* From a run's snapshot and rules to findings, one for each symptom. Triage then merges them. */

#include "run/run.h"

/* Adds the finding for an INCIDENT_LOSS. */
void report_loss(const struct fabric *fabric, const struct incident *incident, GPtrArray *findings);

typedef void check_family(const struct run *run, GPtrArray *findings);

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

/* This one after the waivers: it keeps a run that has not seen everything from passing. */
check_family check_completeness;

/* For a port without a link: it is disabled, or the port is that the history says it led to. */
bool link_is_disabled(const struct fabric *fabric, uint32_t port);
