#pragma once

/* The part of a fabric that some hosts use among themselves. */

#include "route/survey.h"

struct job_scope {
	bool *hosts; /* by node */
	bool *ports; /* by port: the links between them, and port 0 of the switches on those */
	unsigned host_count; /* of names that were found */
	GPtrArray *absent; /* the names that were not */
};

/* Finds the hosts. The names must outlive the result. */
struct job_scope *scope_new(const struct fabric *fabric, const GPtrArray *names);
/*
 * Finds the links, from a survey of just those hosts. Where tables are missing (`survey` may be
 * NULL) or routing is adaptive, every shortest way counts too.
 */
void scope_add_links(struct job_scope *scope, const struct fabric *fabric,
		     const struct route_survey *survey);
void scope_free(struct job_scope *scope);
