#pragma once

#include "finding/finding.h"
#include "finding/rules.h"

/*
 * Turns symptoms into causes, in place: waives, merges, folds and ranks the findings and gives
 * them their ids. docs/checks.md has the precedence.
 */
void triage(GPtrArray *findings, const struct fabric *fabric, const struct rules *rules,
	    const GDate *today);

/* The last step alone, for a triaged list that has gained a finding. */
void triage_rank(GPtrArray *findings, const struct fabric *fabric);
