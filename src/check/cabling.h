#pragma once

/* What the parts of the cabling check share. */

#include "check/check.h"

/* Adds the line of the plan, and what helps a crew find the cable. */
void cite_plan(struct finding *finding, const struct planned_link *link);
check_family check_absent_devices, check_plan_notes;
