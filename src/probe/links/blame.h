#pragma once

#include "probe/links/causes.h"

/* Turns the ledger into findings, and sets the enum link_status of the channels that it blames. */
void report_causes(struct link_tester *tester, uint8_t *statuses);
