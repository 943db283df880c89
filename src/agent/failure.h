#pragma once

/* Why one end of a test cannot go on: the fields of a `failed` reply. */

#include <glib.h>
#include <stdbool.h>

enum failure_cause {
	CAUSE_LOCAL, /* this end cannot work with any partner */
	CAUSE_PATH, /* packets were lost, or the partner is at fault */
	CAUSE_CORRUPT,
};

struct end_failure {
	enum failure_cause cause;
	const char *call;
	const char *action; /* what the user should do; the reply calls it "cure" */
	int error_number; /* or 0 */
	char message[320];
};

/*
 * Fills in `failure` and returns false, for `return failure_set(...)`. `call` and `action` are not
 * copied.
 */
bool failure_set(struct end_failure *failure, enum failure_cause cause, const char *call,
		 int error_number, const char *action, const char *format, ...) G_GNUC_PRINTF(6, 7);
/* Like failure_set(), for a call that the driver refused for no known reason. */
bool failure_of_driver(struct end_failure *failure, const char *call, int error_number,
		       const char *what);
