#pragma once

/* Writes the findings about slow hosts and pairs. */

#include "probe/marks.h"

/* Whether the endpoint is blamed for its bandwidth. */
bool is_slow_endpoint(const struct prober *prober, uint32_t endpoint);
/* Whether so many slow rails of a host with so many point to the host, and not to each rail. */
bool rails_blame_host(unsigned slow, unsigned rails);
/* Reports the endpoints' misses, with one finding for a host if most of its rails have some. */
void report_slow_hosts(struct prober *prober);
/* For a finding with several ends on one host: puts the host before the message. */
void name_host_in(struct finding *finding, const char *host);
/* Adds a finding whose message is `what` and the pass mark, with the figures as its evidence. */
struct finding *add_miss(struct prober *prober, enum check_id check, const struct miss *miss,
			 const char *what);
/*
 * Adds findings for an array of struct miss. If `hosts_are_cleared`, the hosts were fast with other
 * partners, and pairs that share a leaf and an endpoint become one finding.
 */
void report_slow_pairs(struct prober *prober, const GArray *misses, bool hosts_are_cleared);
/* Adds one finding for endpoints that are all slow. `best` is the best of their flows. */
void report_all_slow(struct prober *prober, const GArray *endpoints, const struct miss *best);
/*
 * Reports flows that were slow only beside others: `cleared` of them were fast alone, and `untried`
 * more were not retested.
 */
void report_collisions(struct prober *prober, unsigned cleared, unsigned untried);
/* Reports slow flows that were not retested, and so may have a real fault. */
void report_untried(struct prober *prober, unsigned untried);
