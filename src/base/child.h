#pragma once

/*
 * Child processes. Each runs in a session of its own, so that Ctrl-C reaches only ibvet, and gets a
 * signal if the thread that started it ends.
 */

#include <gio/gio.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	CHILD_PIPES = 3,
	/* Open files that a running child costs us: its pipes, and GLib's handle on the process. */
	CHILD_FILES = CHILD_PIPES + 1,
};

/* A process that runs beside ibvet. Reading and writing its pipes never blocks. */
struct child {
	GSubprocess *process; /* NULL if it could not be started */
	int pipes[CHILD_PIPES]; /* our ends, indexed by the child's descriptor; -1 once closed */
	GString *outbox; /* still to be written to its standard input */
	GString *inbox; /* read from its standard output; the caller erases what it has used */
	GString *errors; /* the last 64 KiB of its standard error */
};

/*
 * Starts `argv`, with ibvet's environment if `environment` is NULL. If that fails,
 * child_has_ended() is true and child_error_line() says why. Either way children_stop() frees it.
 */
void child_start(struct child *child, char **argv, char **environment);
/* Fills CHILD_PIPES entries of `watched` for poll(). */
void child_watch(const struct child *child, struct pollfd *watched);
/* After poll(): writes from the outbox and reads into the inbox, as far as the pipes are ready. */
void child_exchange(struct child *child, const struct pollfd *watched);
/* Whether its standard output has closed. */
bool child_has_ended(const struct child *child);
/*
 * Returns the last line of its standard error that contains `word` (any line, if that is NULL), or
 * NULL if there is none. The caller frees it.
 */
char *child_error_line(const struct child *child, const char *word);

/* Sends its process group SIGTERM, and does not wait. children_stop() must still free it. */
void child_terminate(const struct child *child);
/*
 * Closes their standard input, waits for them to exit, and frees what they hold. The process group
 * of one that still runs gets SIGTERM after two seconds, and SIGKILL after two more.
 */
void children_stop(struct child *children, unsigned count);

/*
 * Runs a command to its end; any thread may call this. The command reads `input_fd`, which stays
 * the caller's, and both its outputs go to ibvet's standard error. Fails unless it exits with 0.
 * After `limit_us`, or when `cancellable` (which may be NULL) is cancelled, its process group is
 * killed; the error is then "it was killed after 60 s", or G_IO_ERROR_CANCELLED.
 */
bool child_run(char **argv, int input_fd, int64_t limit_us, GCancellable *cancellable,
	       GError **error);
