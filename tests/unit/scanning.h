#pragma once

/* Scans a model, and holds the result against it. */

#include "collect/collect.h"
#include "finding/finding.h"
#include "model_wire.h"

/* As `ibvet scan` has them, but without the cable test. */
struct collect_options scan_options(void);
struct fabric *scan(struct model_wire *wire, struct collect_options options);
/* Triaged, under the default rules. */
GPtrArray *findings_of(const struct fabric *fabric);

/* The same nodes and cables, with each port's own counters. */
void assert_equals_model(const struct fabric *fabric, const struct model *model);
void assert_healthy(const struct fabric *fabric);
/* The first finding of this check, or a symptom of that, or NULL. */
const struct finding *finding_of(const GPtrArray *findings, enum check_id check);
bool names_port(const struct finding *finding, const struct fabric *fabric, const char *node,
		unsigned port);
