#pragma once

/* Everything that ibvet writes about a snapshot. */

#include "finding/finding.h"
#include "plan/plan.h"
#include "route/analysis.h"
#include "traffic/probing.h"
#include "trend/timeline.h"
#include "trend/trend.h"

#include <json-c/json.h>
#include <stdio.h>

enum {
	JSON_FORMAT_VERSION = 1
};

struct report {
	const struct fabric *fabric;
	const GPtrArray *findings; /* triaged */
	int64_t baseline_us; /* when the scan that it is compared with was made, or 0 */
	const struct trend *trend; /* from that scan; or NULL */
	const struct soak_result *soak; /* or NULL */
	const struct analysis *analysis; /* or NULL */
	const struct probing *probing; /* or NULL */
	struct plan_tally plan; /* or zeros */
	const GArray *
		timelines; /* of struct timeline, for the ports that findings blame most; or NULL */
	/* For the tables of `ibvet show`: indices of nodes and of ports. */
	const GArray *shown_nodes, *shown_ports;
	const void *records; /* for a table of anything else */
};

/* Such a report's snapshot may hold only the endpoints, and nothing in it was checked. */
static inline bool is_of_a_probe_alone(const struct report *report)
{
	return report->probing && !report->analysis;
}

struct text_style {
	unsigned width;
	unsigned height; /* lines to fit into; 0 lists everything */
	bool colour;
	const char *folder; /* where the reports are, or NULL */
};

void write_verdict(FILE *out, const struct report *report, struct text_style style);
/* The verdict's first line alone, ending in `subject`. */
void write_headline(FILE *out, const struct report *report, const char *subject,
		    struct text_style style);
/* The findings alone. */
void write_findings(FILE *out, const struct report *report, struct text_style style);
void write_report_json(FILE *out, const struct report *report);
/*
 * The verdict and the findings, with `subject` under `key` in place of the fabric. Takes `subject`.
 */
void write_subject_json(FILE *out, const struct report *report, const char *key,
			json_object *subject);
/* ibdiagnet's topology file. */
void write_topology_top(FILE *out, const struct report *report);
void write_ibnetdiscover(FILE *out, const struct report *report);

/* One page that needs no other file. The analysis may be NULL. */
void write_report_html(FILE *out, const struct report *report);

/* What is to blame, but has no host name to list. */
struct undrained {
	unsigned nameless_adapters, silent_ports;
};

/* In Slurm's form. */
struct undrained write_hosts_to_drain(FILE *out, const struct report *report);

/* These two need the analysis. */
void write_slurm_topology(FILE *out, const struct report *report);
void write_dot(FILE *out, const struct report *report);

struct report_writing;

/*
 * Replaces the report files in this folder, each atomically. Only one process may at a time. Those
 * that need no findings are written in the background from the beginning on.
 */
struct report_writing *report_files_begin(const char *folder, const struct report *report);
bool report_files_end(struct report_writing *writing, const struct report *report, GError **error);
