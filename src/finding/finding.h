#pragma once

#include "finding/catalog.h"
#include "finding/place.h"

/* Also the exit status that a verdict of this severity gives. */
enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_ERROR
};

struct json_object;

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
	GArray *ends; /* of struct end; a cable's two ends follow each other */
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
	int64_t since_us; /* when the oldest of its problems was first seen; 0 if the run is not
			     stored */
	bool is_new; /* this run opened all of its problems */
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
/* Names the ends that the checks gave as ports of this snapshot. */
void findings_describe_ends(const GPtrArray *findings, const struct fabric *fabric);
/* Points the described ends to another snapshot, of the same fabric. */
void finding_locate_ends(struct finding *finding, struct locator *locator);
/* The port and then its peer, if it has one. */
void finding_add_link(struct finding *finding, const struct fabric *fabric, uint32_t port);
void finding_add_text(struct finding *finding, const char *key, const char *text);
void finding_add_number(struct finding *finding, const char *key, double number);
/* NULL if it has none with this key. */
const struct evidence *finding_find_evidence(const struct finding *finding, const char *key);
/* NULL unless it has text under this key. */
const char *finding_find_text(const struct finding *finding, const char *key);
/* Adds each piece of evidence to a JSON object. */
void finding_put_evidence(const struct finding *finding, struct json_object *object);
/* Without its ends and symptoms. The caller owns it. */
struct finding *finding_copy_words(const struct finding *finding);
void finding_free(struct finding *finding);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_each_finding(findings, each)                                                        \
	for (struct finding **each##_at = (struct finding **)(findings)->pdata, *each;          \
	     each##_at && each##_at < (struct finding **)(findings)->pdata + (findings)->len && \
	     (each = *each##_at);                                                               \
	     each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct end *finding_end_at(const struct finding *finding, guint index)
{
	return &g_array_index(finding->ends, struct end, index);
}

/* Its port in the snapshot, or NONE. */
static inline uint32_t finding_end(const struct finding *finding, guint index)
{
	return finding_end_at(finding, index)->port;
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

/* Walks a finding's described ends, pairing those of one cable. Start with `*cursor` at 0. */
bool finding_next_place(const struct finding *finding, guint *cursor, struct place *place);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_each_place(finding, each)                                                  \
	for (struct place each, *each##_once = &each; each##_once; each##_once = NULL) \
		for (guint each##_cursor = 0; finding_next_place(finding, &each##_cursor, &each);)
/* NOLINTEND(bugprone-macro-parentheses) */

unsigned finding_count_places(const struct finding *finding);
/*
 * What tells a finding without ends from others of its check: the text in its evidence, such as the
 * name of what is missing. Free it.
 */
char *finding_subject(const struct finding *finding);
/* Also where only one end is left, or the check is about a cable's module. */
bool finding_is_about_cable(const struct finding *finding, struct place place);
struct label id_label(uint32_t id);
struct label finding_id_label(const struct finding *finding);
