#pragma once

/* What one run in ibdiagnet's manner has learnt, and how that tool spells things. */

#include "fabric/names.h"
#include "fabric/systems.h"
#include "finding/finding.h"
#include "ibdiagnet/stages.h"
#include "trend/trend.h"

#include <stdio.h>

#define DUMP_VERSIONS "\"ibvet " IBVET_VERSION "\",\"N/A\",\"N/A\",\"N/A\""
#define DUMP_FILE(suffix) "ibdiagnet2." suffix

enum event_scope {
	ABOUT_CLUSTER,
	ABOUT_NODE,
	ABOUT_PORT
};

/* A line of the log, and a row of the db_csv unless it is only info. */
struct event {
	enum severity severity;
	enum event_scope scope;
	uint32_t port; /* or NONE */
	const char *name, *text;
	const char *subject; /* what the log puts before the text, or NULL */
};

struct stage_result {
	bool ran;
	double real_s, user_s, system_s;
};

/* Whose error-correction counters are listed. */
enum extended_speeds {
	EXTENDED_FOR_NONE,
	EXTENDED_FOR_SWITCHES,
	EXTENDED_FOR_ALL,
};

struct dump {
	const char *program, *arguments; /* safe to print, and without keys */
	int64_t started_us, ended_us;
	struct fabric *fabric; /* with raw attributes */
	struct system_name *names;
	bool *in_scope; /* for each port */
	bool has_scope, has_rails;
	enum extended_speeds extended_speeds;
	bool per_lane; /* those counters too */
	struct trend *trend; /* from the first sample of the counters, if there was a second */
	GArray *events[STEP_COUNT];
	struct stage_result stages[STAGE_COUNT];
	GStringChunk *strings;
};

void dump_init(struct dump *dump);
/* Takes ownership. At first every port is in scope. */
void dump_set_fabric(struct dump *dump, struct fabric *fabric);
void dump_destroy(struct dump *dump);
/* Text that lives as long as the dump. */
const char *dump_printf(struct dump *dump, const char *format, ...) G_GNUC_PRINTF(2, 3);
void dump_add_event(struct dump *dump, enum stage_step step, struct event event);
unsigned dump_count_events(const struct dump *dump, enum stage_step step, enum severity severity);
/* What ibdiagnet checks in this stage and this run did not, or NULL. */
const char *dump_unchecked(const struct dump *dump, enum stage stage);

static inline const struct event *event_at(const struct dump *dump, enum stage_step step,
					   guint index)
{
	return &g_array_index(dump->events[step], struct event, index);
}

/* "leaf1/U1" and "leaf1/U1/P1/17/1", for a port. */
struct long_label dump_node_name(const struct dump *dump, uint32_t port);
struct long_label dump_port_name(const struct dump *dump, uint32_t port);
/* Chip, cage and port where the front panel has cages, such as "1/17/1"; else the number. */
struct label dump_port_label(const struct fabric *fabric, uint32_t port);
/* "SW", "CA" or "RTR" */
const char *dump_type_name(const struct node *node);
/* "ACT", "INI" and so on. These three give "N/A" for what is unknown. */
const char *dump_state_name(unsigned state);
const char *dump_speed_name(struct rate rate);
struct label dump_width_label(struct rate rate);
/* "2026-01-31 12:00:00 UTC +0000", in local time. */
struct label dump_time_label(int64_t unix_us);

static inline uint64_t port_guid_of(const struct fabric *fabric, uint32_t port)
{
	return port_at(fabric, end_port_of(fabric, port))->guid;
}

/* The comments that open and close each text file. */
void dump_write_head(FILE *out, const struct dump *dump, bool explains_labels);
void dump_write_foot(FILE *out, const struct dump *dump);
void dump_write_label_legend(FILE *out, const char *prefix);
/* The title of a block in the .pm and .nodes_info files. */
void dump_write_heading(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The columns NodeGUID, PortGUID and PortNumber that open many rows of the db_csv. */
void dump_write_port_key(FILE *out, const struct fabric *fabric, uint32_t port);
/* A quoted cell that a spreadsheet will not take for a formula. */
void dump_write_text_cell(FILE *out, const char *text);
