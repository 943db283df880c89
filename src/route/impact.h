#pragma once

/* What a fabric loses with one link. */

#include "fabric/fabric.h"

struct impact {
	/* The end to act on: on a switch, and if possible one that the scan still reaches. */
	uint32_t near_end;
	bool is_own_link; /* of the adapter that the scan started from */
	bool is_only_way; /* between its two ends */
	/* If so, the side with fewer hosts counts as cut off, with these: */
	unsigned switches_cut;
	GPtrArray *hosts_cut, *hosts_losing_a_rail; /* names */
	bool cuts_master;
	/* A link between switches is one of a group that share its traffic: */
	uint32_t uplinks_of; /* the switch whose uplinks they are; NONE for parallel links */
	unsigned group_links;
	double group_gbps;
};

/*
 * Works out what is lost with the link at `port`, which must have a peer. Free the result with
 * impact_free().
 */
struct impact *impact_new(const struct fabric *fabric, uint32_t port);
void impact_free(struct impact *impact);
