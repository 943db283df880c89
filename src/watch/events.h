#pragma once

/* What a watch prints on standard output: a line for each event, as text or JSON. */

#include "watch/changes.h"

struct event_style {
	bool as_json;
	const char *subnet; /* to name in each event, or NULL */
};

void print_first_verdict(struct event_style events, const struct run *run, bool lists_all);
void print_change(struct event_style events, const struct run *run, const struct change *change);
void print_scan_failed(struct event_style events, const char *cause);
void print_scan_resumed(struct event_style events, const struct run *run);
