#pragma once

/*
 * How the findings differ from those that a watch has told of. Ids alone do not say: a fault may
 * move from one finding to another, and a folded one keeps its id as it grows. The problems do.
 */

#include "problem/problem.h"

enum change_kind {
	CHANGE_NEW,
	CHANGE_CHANGED, /* its severity, or the members of a folded finding */
	CHANGE_CLEARED,
	CHANGE_MERGED, /* it goes on as part of another finding, or split into others */
};

/* A finding that was told of. It outlives its run. */
struct told {
	uint32_t id;
	const struct check *check;
	enum severity severity;
	char *headline; /* its place and message */
};

struct change {
	enum change_kind kind;
	const struct told *told;
	const struct finding *finding; /* if it is new or changed */
	enum severity severity_before; /* if it is changed */
	bool is_news; /* some place of it was not known to have this fault, or not as badly */
};

typedef void change_handler(const struct change *change, void *context);

struct changes {
	GPtrArray *told; /* NULL before the first run */
	GPtrArray *problems; /* that were open after the last run */
};

/* At the first run, news is what the history did not have. */
void changes_follow(struct changes *changes, const struct run *run, change_handler *handle,
		    void *context);
void changes_clear(struct changes *changes);
