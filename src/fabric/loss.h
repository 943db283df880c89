#pragma once

/*
 * The `detail` of an INCIDENT_LOSS says why no cable is blamed. With an empty one, the cable on the
 * incident's port is at fault. Databases store these texts.
 */

/* Queries that were sent one at a time arrived. */
#define LOSS_UNDER_LOAD "only with several in flight"
/* They were lost too, but the error counters of both ends stood still. */
#define LOSS_WITHOUT_ERRORS "no errors counted"
/* They were lost too, and the error counters of at least one end are unknown. */
#define LOSS_COUNTERS_UNREAD "counters not read"
