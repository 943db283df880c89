#include "base/child.h"

#include "base/error.h"
#include "base/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>
#include <sys/prctl.h>

enum {
	CHUNK_BYTES = 1 << 16,
	KEPT_ERROR_BYTES = 1 << 16,
	LONGEST_ERROR_LINE = 400,
	GRACE_US = 2000000,
};

/* Runs in the child. In a session of its own it gets no Ctrl-C, and leads a process group. */
static void detach(void *death_signal)
{
	setsid();
	prctl(PR_SET_PDEATHSIG, GPOINTER_TO_INT(death_signal));
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
}

/* If our parent left SIGCHLD ignored, the kernel would reap children before GLib saw them exit. */
static void stop_ignoring_exits(void)
{
	struct sigaction action;

	if (!sigaction(SIGCHLD, NULL, &action) && action.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
}

static GSubprocess *spawn(GSubprocessLauncher *launcher, char **argv, int death_signal,
			  GError **error)
{
	/* GSubprocess takes this for a mistake of ours, but a user can type it. */
	if (!*argv[0]) {
		fail(error, "the name of the program is empty");
		return NULL;
	}
	stop_ignoring_exits();
	g_subprocess_launcher_set_child_setup(launcher, detach, GINT_TO_POINTER(death_signal),
					      NULL);
	return g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, error);
}

/* Does nothing if the process has exited, since its ID may then be another's. */
static void signal_group(GSubprocess *process, int number)
{
	const char *pid = process ? g_subprocess_get_identifier(process) : NULL;

	if (pid)
		kill(-(pid_t)g_ascii_strtoll(pid, NULL, 10), number);
}

static void close_pipe(struct child *child, int which)
{
	if (child->pipes[which] >= 0)
		close(child->pipes[which]);
	child->pipes[which] = -1;
}

/* The launcher takes the child's ends, and closes them when it is freed. */
static bool open_pipes(struct child *child, GSubprocessLauncher *launcher, GError **error)
{
	for (int i = 0; i < CHILD_PIPES; i++) {
		int ends[2], ours = i == STDIN_FILENO;

		if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
			return false;
		child->pipes[i] = ends[ours];
		g_unix_set_fd_nonblocking(ends[ours], true, NULL);
		g_subprocess_launcher_take_fd(launcher, ends[!ours], i);
	}
	return true;
}

void child_start(struct child *child, char **argv, char **environment)
{
	g_autoptr(GSubprocessLauncher) launcher =
		g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
	g_autoptr(GError) error = NULL;

	*child = (struct child){ .pipes = { -1, -1, -1 },
				 .outbox = g_string_new(NULL),
				 .inbox = g_string_new(NULL),
				 .errors = g_string_new(NULL) };
	if (environment)
		g_subprocess_launcher_set_environ(launcher, environment);
	if (open_pipes(child, launcher, &error))
		child->process = spawn(launcher, argv, SIGTERM, &error);
	if (child->process)
		return;
	g_string_assign(child->errors, error->message);
	for (int i = 0; i < CHILD_PIPES; i++)
		close_pipe(child, i);
}

void child_watch(const struct child *child, struct pollfd *watched)
{
	for (int i = 0; i < CHILD_PIPES; i++)
		watched[i] =
			(struct pollfd){ child->pipes[i], i == STDIN_FILENO ? POLLOUT : POLLIN, 0 };
	if (!child->outbox->len)
		watched[STDIN_FILENO].fd = -1;
}

static void read_pipe(struct child *child, int which, GString *text)
{
	char chunk[CHUNK_BYTES];
	ssize_t length = read(child->pipes[which], chunk, sizeof(chunk));

	if (length > 0)
		g_string_append_len(text, chunk, length);
	else if (!length || errno != EAGAIN)
		close_pipe(child, which);
}

static void write_outbox(struct child *child)
{
	ssize_t length = write(child->pipes[STDIN_FILENO], child->outbox->str, child->outbox->len);

	if (length > 0)
		g_string_erase(child->outbox, 0, length);
	else if (errno != EAGAIN)
		close_pipe(child, STDIN_FILENO);
}

void child_exchange(struct child *child, const struct pollfd *watched)
{
	GString *errors = child->errors;

	if (watched[STDIN_FILENO].revents)
		write_outbox(child);
	if (child->pipes[STDIN_FILENO] < 0)
		g_string_truncate(child->outbox, 0);
	if (watched[STDOUT_FILENO].revents)
		read_pipe(child, STDOUT_FILENO, child->inbox);
	/* A child that has just ended may have written an error since the poll. */
	if (child->pipes[STDERR_FILENO] >= 0 &&
	    (watched[STDERR_FILENO].revents || child_has_ended(child)))
		read_pipe(child, STDERR_FILENO, errors);
	if (errors->len > KEPT_ERROR_BYTES)
		g_string_erase(errors, 0, (gssize)errors->len - KEPT_ERROR_BYTES);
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

char *child_error_line(const struct child *child, const char *word)
{
	g_auto(GStrv) lines = g_strsplit(child->errors->str, "\n", -1);

	for (guint i = g_strv_length(lines); i--;)
		if (*g_strstrip(lines[i]) && (!word || has_word(lines[i], word)))
			return printable_text(lines[i], LONGEST_ERROR_LINE);
	return NULL;
}

/* Waits for processes in a main context of its own, so that any thread can use one. */
struct exit_waiter {
	GMainContext *context;
	GCancellable *give_up;
	unsigned running;
};

static void waiter_add_source(struct exit_waiter *waiter, GSource *source, GSourceFunc callback,
			      void *data)
{
	g_source_set_callback(source, callback, data, NULL);
	g_source_attach(source, waiter->context);
	g_source_unref(source);
}

static gboolean on_time_limit(void *give_up)
{
	g_cancellable_cancel(give_up);
	return G_SOURCE_REMOVE;
}

static void on_cancelled(GCancellable *cancellable, void *give_up)
{
	g_cancellable_cancel(give_up);
}

static void on_wait_ended(GObject *process, GAsyncResult *result, void *data)
{
	struct exit_waiter *waiter = data;

	g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
	waiter->running--;
}

static gboolean discard_output(int fd, GIOCondition condition, void *unused)
{
	char chunk[CHUNK_BYTES];
	ssize_t length = read(fd, chunk, sizeof(chunk));

	return length > 0 || (length < 0 && errno == EAGAIN);
}

static void waiter_begin(struct exit_waiter *waiter, int64_t limit_us)
{
	*waiter = (struct exit_waiter){ g_main_context_new(), g_cancellable_new(), 0 };
	g_main_context_push_thread_default(waiter->context);
	waiter_add_source(waiter, g_timeout_source_new(CLAMP(limit_us / 1000, 0, G_MAXUINT)),
			  on_time_limit, waiter->give_up);
}

static void waiter_add_process(struct exit_waiter *waiter, GSubprocess *process)
{
	waiter->running++;
	g_subprocess_wait_async(process, waiter->give_up, on_wait_ended, waiter);
}

/* Returns when all processes have exited, or `give_up` is cancelled. */
static void waiter_wait(struct exit_waiter *waiter)
{
	while (waiter->running)
		g_main_context_iteration(waiter->context, true);
}

static void waiter_end(struct exit_waiter *waiter)
{
	g_main_context_pop_thread_default(waiter->context);
	g_main_context_unref(waiter->context);
	g_object_unref(waiter->give_up);
}

/* Their output is read meanwhile, since a child with a full pipe could not exit. */
static void await_children(const struct child *children, unsigned count)
{
	struct exit_waiter waiter;

	waiter_begin(&waiter, GRACE_US);
	for (const struct child *child = children; child < children + count; child++) {
		if (!child->process || !g_subprocess_get_identifier(child->process))
			continue;
		waiter_add_process(&waiter, child->process);
		for (int i = STDOUT_FILENO; i < CHILD_PIPES; i++)
			if (child->pipes[i] >= 0)
				waiter_add_source(&waiter,
						  g_unix_fd_source_new(child->pipes[i], G_IO_IN),
						  G_SOURCE_FUNC(discard_output), NULL);
	}
	waiter_wait(&waiter);
	waiter_end(&waiter);
}

void child_terminate(const struct child *child)
{
	signal_group(child->process, SIGTERM);
}

void children_stop(struct child *children, unsigned count)
{
	static const int signals[] = { SIGTERM, SIGKILL };

	for (unsigned i = 0; i < count; i++)
		close_pipe(&children[i], STDIN_FILENO);
	await_children(children, count);
	for (size_t step = 0; step < G_N_ELEMENTS(signals); step++) {
		for (unsigned i = 0; i < count; i++)
			signal_group(children[i].process, signals[step]);
		await_children(children, count);
	}
	for (struct child *child = children; child < children + count; child++) {
		close_pipe(child, STDOUT_FILENO);
		close_pipe(child, STDERR_FILENO);
		g_clear_object(&child->process);
		g_string_free(child->outbox, true);
		g_string_free(child->inbox, true);
		g_string_free(child->errors, true);
	}
}

/* Makes a copy of `fd` the child's descriptor `target`. */
static bool pass_copy(GSubprocessLauncher *launcher, int fd, int target, GError **error)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, CHILD_PIPES);

	if (copy < 0)
		return fail(error, "cannot pass it a file: %s", g_strerror(errno));
	g_subprocess_launcher_take_fd(launcher, copy, target);
	return true;
}

static GSubprocess *start_command(char **argv, int input_fd, GError **error)
{
	g_autoptr(GSubprocessLauncher) launcher =
		g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);

	if (!pass_copy(launcher, input_fd, STDIN_FILENO, error) ||
	    !pass_copy(launcher, STDERR_FILENO, STDOUT_FILENO, error))
		return NULL;
	return spawn(launcher, argv, SIGKILL, error);
}

static void await_command(GSubprocess *process, int64_t limit_us, GCancellable *cancellable)
{
	struct exit_waiter waiter;
	gulong handler = 0;

	waiter_begin(&waiter, limit_us);
	waiter_add_process(&waiter, process);
	if (cancellable)
		handler = g_cancellable_connect(cancellable, G_CALLBACK(on_cancelled),
						waiter.give_up, NULL);
	waiter_wait(&waiter);
	g_cancellable_disconnect(cancellable, handler);
	waiter_end(&waiter);
}

bool child_run(char **argv, int input_fd, int64_t limit_us, GCancellable *cancellable,
	       GError **error)
{
	if (g_cancellable_set_error_if_cancelled(cancellable, error))
		return false;

	g_autoptr(GSubprocess) process = start_command(argv, input_fd, error);

	if (!process)
		return false;
	await_command(process, limit_us, cancellable);
	if (!g_subprocess_get_identifier(process))
		return g_subprocess_wait_check(process, NULL, error);
	signal_group(process, SIGKILL);
	g_subprocess_wait(process, NULL, NULL);
	if (g_cancellable_set_error_if_cancelled(cancellable, error))
		return false;
	return fail(error, "it was killed after %g s", (double)limit_us / G_USEC_PER_SEC);
}
