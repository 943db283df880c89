#pragma once

/* The part of a fabric that some hosts use among themselves. */

#include "route/survey.h"

struct job_scope {
	bool *hosts; /* by node */
	bool *ports; /* by port: the links between them, and port 0 of the switches on those */
	unsigned host_count; /* of names that were found */
	GHashTable *keys; /* the host_key() of every name */
	GPtrArray *absent; /* the names that were not */
};

/* Finds the nodes of the named hosts. */
struct job_scope *scope_new(const struct fabric *fabric, const GPtrArray *names);
/*
 * Sets `ports` from a survey of just the scope's hosts. If tables are missing (`survey` may be
 * NULL) or adaptive ways are not all known, every shortest path between the hosts is included too.
 */
void scope_add_links(struct job_scope *scope, const struct fabric *fabric,
		     const struct route_survey *survey);
bool scope_names_host(const struct job_scope *scope, const char *host);
void scope_free(struct job_scope *scope);
