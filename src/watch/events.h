#pragma once

/* What a watch prints on standard output: a line for each event, as text or JSON. */

#include "watch/changes.h"

void print_first_verdict(bool as_json, const struct run *run, bool lists_all);
void print_change(bool as_json, const struct run *run, const struct change *change);
void print_scan_failed(bool as_json, const char *cause);
void print_scan_resumed(bool as_json, const struct run *run);
