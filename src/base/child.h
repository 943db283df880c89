#pragma once

/* A launcher process and its three pipes, none of which ever blocks. */

#include <glib.h>
#include <poll.h>
#include <stdbool.h>

enum {
	CHILD_PIPES = 3
};

struct child {
	GPid pid; /* or 0 */
	int pipes[CHILD_PIPES]; /* by the child's descriptor; -1 once closed */
	GString *outbox, *inbox;
	GString *complaints; /* the end of its standard error */
};

/* If it cannot be started, it has ended, and its complaint says why. */
void child_start(struct child *child, char **argv, char **environment);
/* Fills CHILD_PIPES entries. */
void child_watch(const struct child *child, struct pollfd *watched);
/* Moves what poll() found ready out of the outbox and into the inbox. */
void child_exchange(struct child *child, const struct pollfd *watched);
bool child_has_ended(const struct child *child);
/* The last line of its standard error that has this word, or any for NULL; else NULL. Free it. */
char *child_complaint(const struct child *child, const char *word);

/* Ends their input, and then those that stay. */
void children_stop(struct child *children, unsigned count);
