#include "base/child.h"

#include "base/printable.h"

#include <errno.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
	CHUNK_BYTES = 1 << 16,
	KEPT_COMPLAINT_BYTES = 1 << 16,
	LONGEST_COMPLAINT = 400,
	GRACE_US = 2000000,
	NAP_US = 2000,
};

/* Ctrl-C must reach only the controller, and no launcher may outlive it. */
static void detach(void *unused)
{
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	signal(SIGPIPE, SIG_DFL);
}

void child_start(struct child *child, char **argv, char **environment)
{
	g_autoptr(GError) error = NULL;

	*child = (struct child){ .pipes = { -1, -1, -1 },
				 .outbox = g_string_new(NULL),
				 .inbox = g_string_new(NULL),
				 .complaints = g_string_new(NULL) };
	if (!g_spawn_async_with_pipes(
		    NULL, argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
		    detach, NULL, &child->pid, &child->pipes[STDIN_FILENO],
		    &child->pipes[STDOUT_FILENO], &child->pipes[STDERR_FILENO], &error)) {
		g_string_assign(child->complaints, error->message);
		return;
	}
	for (int i = 0; i < CHILD_PIPES; i++)
		g_unix_set_fd_nonblocking(child->pipes[i], true, NULL);
}

static void close_pipe(struct child *child, int which)
{
	if (child->pipes[which] >= 0)
		close(child->pipes[which]);
	child->pipes[which] = -1;
}

void child_watch(const struct child *child, struct pollfd *watched)
{
	for (int i = 0; i < CHILD_PIPES; i++)
		watched[i] =
			(struct pollfd){ child->pipes[i], i == STDIN_FILENO ? POLLOUT : POLLIN, 0 };
	if (!child->outbox->len)
		watched[STDIN_FILENO].fd = -1;
}

static void take_in(struct child *child, int which, GString *text)
{
	char chunk[CHUNK_BYTES];
	ssize_t length = read(child->pipes[which], chunk, sizeof(chunk));

	if (length > 0)
		g_string_append_len(text, chunk, length);
	else if (!length || errno != EAGAIN)
		close_pipe(child, which);
}

static void send_out(struct child *child)
{
	ssize_t length = write(child->pipes[STDIN_FILENO], child->outbox->str, child->outbox->len);

	if (length > 0)
		g_string_erase(child->outbox, 0, length);
	else if (errno != EAGAIN)
		close_pipe(child, STDIN_FILENO);
}

void child_exchange(struct child *child, const struct pollfd *watched)
{
	GString *complaints = child->complaints;

	if (watched[STDIN_FILENO].revents)
		send_out(child);
	if (child->pipes[STDIN_FILENO] < 0)
		g_string_truncate(child->outbox, 0);
	if (watched[STDOUT_FILENO].revents)
		take_in(child, STDOUT_FILENO, child->inbox);
	/* Its last words may have come since the poll. */
	if (child->pipes[STDERR_FILENO] >= 0 &&
	    (watched[STDERR_FILENO].revents || child_has_ended(child)))
		take_in(child, STDERR_FILENO, complaints);
	if (complaints->len > KEPT_COMPLAINT_BYTES)
		g_string_erase(complaints, 0, (gssize)complaints->len - KEPT_COMPLAINT_BYTES);
}

bool child_has_ended(const struct child *child)
{
	return child->pipes[STDOUT_FILENO] < 0;
}

static bool has_word(const char *line, const char *word)
{
	for (const char *at = line; (at = strstr(at, word)); at++)
		if ((at == line || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[strlen(word)]))
			return true;
	return false;
}

char *child_complaint(const struct child *child, const char *word)
{
	g_auto(GStrv) lines = g_strsplit(child->complaints->str, "\n", -1);

	for (guint i = g_strv_length(lines); i--;)
		if (*g_strstrip(lines[i]) && (!word || has_word(lines[i], word)))
			return printable_text(lines[i], LONGEST_COMPLAINT);
	return NULL;
}

/* A launcher may need room in its pipes before it can end. */
static void discard_output(struct child *child)
{
	for (int i = STDOUT_FILENO; i < CHILD_PIPES; i++)
		if (child->pipes[i] >= 0)
			take_in(child, i, g_string_truncate(child->inbox, 0));
}

static void reap(struct child *children, unsigned count)
{
	int64_t deadline_us = g_get_monotonic_time() + GRACE_US;

	for (struct child *child = children; child < children + count; child++)
		while (child->pid) {
			discard_output(child);
			if (waitpid(child->pid, NULL, WNOHANG))
				child->pid = 0;
			else if (g_get_monotonic_time() < deadline_us)
				g_usleep(NAP_US);
			else
				break;
		}
}

void children_stop(struct child *children, unsigned count)
{
	static const int signals[] = { SIGTERM, SIGKILL };

	for (unsigned i = 0; i < count; i++)
		close_pipe(&children[i], STDIN_FILENO);
	reap(children, count);
	for (size_t step = 0; step < G_N_ELEMENTS(signals); step++) {
		for (unsigned i = 0; i < count; i++)
			if (children[i].pid)
				kill(-children[i].pid, signals[step]);
		reap(children, count);
	}
	for (struct child *child = children; child < children + count; child++) {
		close_pipe(child, STDOUT_FILENO);
		close_pipe(child, STDERR_FILENO);
		g_string_free(child->outbox, true);
		g_string_free(child->inbox, true);
		g_string_free(child->complaints, true);
	}
}
