#pragma once

#include "fabric/fabric.h"
#include "finding/catalog.h"

/* Also the exit status that a verdict of this severity gives. */
enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_ERROR
};

struct evidence {
	const char *key; /* static */
	char *text; /* NULL for a number */
	double number;
};

struct finding {
	const struct check *check;
	enum severity severity;
	uint32_t id; /* set by triage */
	char *message, *action;
	GArray *ends; /* port indices; a cable's two ends follow each other */
	GArray *evidence;
	GPtrArray *related; /* the symptoms that triage merged into it */
	double weight; /* ranks findings of one check: the larger, the worse */
	/*
	 * The message after "N links" or the check's other noun. Findings with the same check,
	 * severity and plural may be folded into one; those without it never are.
	 */
	char *plural;
	unsigned folded; /* how many findings this one stands for, if more than one */
	bool cuts_routes; /* traffic between other nodes may be lost here */
	char *waiver; /* why it is accepted, or that its waiver has expired */
	bool waived;
	/* From the history: when the unbroken run of scans that have had it began; 0 if that is
	 * unknown. */
	int64_t since_us;
	bool is_new; /* the scan before this one did not have it */
};

/* A list that owns its findings. */
GPtrArray *findings_new(void);

struct finding *finding_add(GPtrArray *findings, enum check_id check, enum severity severity,
			    const char *message, ...) G_GNUC_PRINTF(4, 5);
/* The same for any check in the catalog. */
struct finding *finding_add_for(GPtrArray *findings, const struct check *check,
				enum severity severity, const char *message);
/* Replaces the check's usual next step. */
void finding_set_action(struct finding *finding, const char *action, ...) G_GNUC_PRINTF(2, 3);
void finding_set_plural(struct finding *finding, const char *plural, ...) G_GNUC_PRINTF(2, 3);
void finding_add_end(struct finding *finding, uint32_t port);
/* The port and then its peer, if it has one. */
void finding_add_link(struct finding *finding, const struct fabric *fabric, uint32_t port);
void finding_add_text(struct finding *finding, const char *key, const char *text);
void finding_add_number(struct finding *finding, const char *key, double number);
/* NULL if it has none with this key. */
const struct evidence *finding_find_evidence(const struct finding *finding, const char *key);
void finding_free(struct finding *finding);

static inline uint32_t finding_end(const struct finding *finding, guint index)
{
	return g_array_index(finding->ends, uint32_t, index);
}

static inline struct evidence *finding_evidence(const struct finding *finding, guint index)
{
	return &g_array_index(finding->evidence, struct evidence, index);
}

const char *severity_name(enum severity severity);
/* The worst severity, which is "healthy" where it is SEVERITY_INFO. */
enum severity findings_verdict(const GPtrArray *findings);
unsigned findings_count(const GPtrArray *findings, enum severity severity);
const char *verdict_name(enum severity verdict);

/* A cable, if `peer` is not NONE; else a port, or a whole switch. */
struct place {
	uint32_t port, peer;
};

/* Walks a finding's ends, pairing those of one cable. Start with `*cursor` at 0. */
bool finding_next_place(const struct finding *finding, const struct fabric *fabric, guint *cursor,
			struct place *place);
/* Also where only one end is left, or the check is about a cable's module. */
bool finding_is_about_cable(const struct finding *finding, struct place place);
struct label finding_id_label(const struct finding *finding);
