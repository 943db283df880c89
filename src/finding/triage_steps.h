#pragma once

/* The steps of triage. Private to this folder. */

#include "finding/triage.h"

void waive(GPtrArray *findings, const struct rules *rules, const GDate *today);
void drop_refuted_excuses(GPtrArray *findings, const struct fabric *fabric);
void absorb_consequences(GPtrArray *findings, const struct fabric *fabric);
void merge_by_cable(GPtrArray *findings, const struct fabric *fabric);
/* Folds those of one check that are on planes of one cable, as their evidence says. */
void fold_planes(GPtrArray *findings);
/* Folds those that a check has found to share a switch, a host or a module. */
void fold_by_part(GPtrArray *findings);
/* Folds alike findings; `eagerly` even two of any check. */
void fold(GPtrArray *findings, bool eagerly);

/* For g_ptr_array_sort(): the likeliest root cause first. */
int compare_findings(const void *a, const void *b);
/* Steps take a finding out of a list by leaving NULL; this closes the gaps. */
void close_gaps(GPtrArray *findings);
