/* Planted, rising and 64-bit counters, laid over those that ibsim keeps. */
#pragma once

#include "shared.h"

/* The tag in the transaction ID of the preload's own counter queries. */
enum {
	COUNTERS_QUERY_TAG = 0xffff
};

/* Fetches ibsim's error counts ahead of a request that depends on them. */
void counters_prepare(const struct packet *request, struct port *target);
void counters_query_answered(const struct packet *reply);

void counters_amend(const struct packet *request, struct packet *reply, struct port *target);
