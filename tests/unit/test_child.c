/* Child processes: what they inherit, and that none outlasts its limit. */
#include "base/child.h"

#include <glib-unix.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
	LONG_US = 60 * G_USEC_PER_SEC,
	MANY_CHILDREN = 1000,
};

#define SHELL(script) ((char *[]){ "sh", "-c", script, NULL })

static int file_with(const char *text)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	g_assert_cmpint(pwrite(fd, text, strlen(text), 0), ==, strlen(text));
	return fd;
}

/* Returns NULL if the command succeeded. */
static GError *error_of(char **argv, int64_t limit_us, GCancellable *cancellable)
{
	GError *error = NULL;
	int input = file_with("the input\n");
	bool succeeded = child_run(argv, input, limit_us, cancellable, &error);

	g_assert_cmpint(succeeded, ==, !error);
	g_assert_cmpint(close(input), ==, 0);
	return error;
}

/* Sends our standard error into a pipe, which commands and their own children then inherit. */
struct captured_errors {
	int saved, reading_end;
};

static struct captured_errors capture_errors(void)
{
	int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), ends[2];

	g_assert_true(g_unix_open_pipe(ends, FD_CLOEXEC, NULL));
	dup2(ends[1], STDERR_FILENO);
	close(ends[1]);
	return (struct captured_errors){ saved, ends[0] };
}

/* The pipe ends only when every process that inherited it has gone. */
static void assert_captured(struct captured_errors capture, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct pollfd readable = { capture.reading_end, POLLIN, 0 };
	char byte;

	dup2(capture.saved, STDERR_FILENO);
	close(capture.saved);
	for (;;) {
		int ready = poll(&readable, 1, 10000);

		g_assert_cmpint(ready, !=, 0);
		if (read(capture.reading_end, &byte, 1) != 1)
			break;
		g_string_append_c(text, byte);
	}
	close(capture.reading_end);
	g_assert_cmpstr(text->str, ==, expected);
}

static void test_input_and_outputs(void)
{
	struct captured_errors capture = capture_errors();
	g_autoptr(GError) error = error_of(SHELL("cat; echo an error >&2"), LONG_US, NULL);

	assert_captured(capture, "the input\nan error\n");
	g_assert_no_error(error);
}

static void test_failures(void)
{
	g_autoptr(GError) status = error_of(SHELL("exit 3"), LONG_US, NULL);
	g_autoptr(GError) missing = error_of((char *[]){ "/no/such/program", NULL }, LONG_US, NULL);
	g_autoptr(GError) unnamed = error_of((char *[]){ "", NULL }, LONG_US, NULL);

	g_assert_error(status, G_SPAWN_EXIT_ERROR, 3);
	g_assert_error(missing, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT);
	g_assert_nonnull(unnamed);
}

static void test_own_session(void)
{
	g_autoptr(GError) error =
		error_of(SHELL("set -- $(cat /proc/$$/stat); [ $6 = $$ ]"), LONG_US, NULL);

	g_assert_no_error(error);
}

static void test_ignored_signals_are_not_inherited(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	g_autoptr(GError) by_pipe = error_of(SHELL("kill -PIPE $$"), LONG_US, NULL);
	g_autoptr(GError) by_size = error_of(SHELL("ulimit -c 0; kill -XFSZ $$"), LONG_US, NULL);

	g_assert_error(by_pipe, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED);
	g_assert_error(by_size, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED);
}

static void test_limit_kills_the_group(void)
{
	struct captured_errors capture = capture_errors();
	g_autoptr(GError) error = error_of(SHELL("sleep 60 & sleep 60"), G_USEC_PER_SEC / 4, NULL);

	assert_captured(capture, "");
	g_assert_cmpstr(error->message, ==, "it was killed after 0.25 s");
}

static void *run_until_cancelled(void *cancellable)
{
	return error_of(SHELL("sleep 60 & echo; sleep 60"), LONG_US, cancellable);
}

static void test_cancelling_kills_the_group(void)
{
	g_autoptr(GCancellable) cancellable = g_cancellable_new();
	struct captured_errors capture = capture_errors();
	GThread *thread = g_thread_new("command", run_until_cancelled, cancellable);
	char newline;

	g_assert_cmpint(read(capture.reading_end, &newline, 1), ==, 1);
	g_cancellable_cancel(cancellable);

	g_autoptr(GError) error = g_thread_join(thread);
	g_autoptr(GError) unstarted = error_of(SHELL("echo started"), LONG_US, cancellable);

	assert_captured(capture, "");
	g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
	g_assert_error(unstarted, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void exchange_until_output(struct child *child)
{
	struct pollfd watched[CHILD_PIPES];

	while (!child->inbox->len && !child_has_ended(child)) {
		child_watch(child, watched);
		poll(watched, CHILD_PIPES, -1);
		child_exchange(child, watched);
	}
}

static void test_last_error_line(void)
{
	struct child child;

	child_start(&child, SHELL("echo $HOST: down >&2; echo node10: down >&2"),
		    (char *[]){ "HOST=node1", NULL });
	exchange_until_output(&child);

	g_autofree char *last = child_error_line(&child, NULL);
	g_autofree char *of_host = child_error_line(&child, "node1");

	g_assert_cmpstr(last, ==, "node10: down");
	g_assert_cmpstr(of_host, ==, "node1: down");
	children_stop(&child, 1);
}

static void test_stopping_reads_the_output(void)
{
	struct child child;

	child_start(&child, SHELL("cat; head -c 1000000 /dev/zero"), NULL);

	g_autoptr(GSubprocess) process = g_object_ref(child.process);

	children_stop(&child, 1);
	g_assert_true(g_subprocess_get_successful(process));
}

static void test_stopping_kills_at_last(void)
{
	struct child child;

	child_start(&child, SHELL("trap '' TERM; echo; sleep 60"), NULL);
	exchange_until_output(&child);

	g_autoptr(GSubprocess) process = g_object_ref(child.process);

	children_stop(&child, 1);
	g_assert_cmpint(g_subprocess_get_term_sig(process), ==, SIGKILL);
}

static void test_many_children(void)
{
	static struct child children[MANY_CHILDREN];
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = CHILD_FILES * MANY_CHILDREN + 32;
	if (setrlimit(RLIMIT_NOFILE, &limit)) {
		g_test_skip("too few open files are allowed");
		return;
	}
	for (int i = 0; i < MANY_CHILDREN; i++) {
		child_start(&children[i], (char *[]){ "cat", NULL }, NULL);
		g_string_printf(children[i].outbox, "%d", i);
	}
	for (int i = 0; i < MANY_CHILDREN; i++) {
		exchange_until_output(&children[i]);
		g_assert_false(child_has_ended(&children[i]));
		g_assert_cmpint(g_ascii_strtoll(children[i].inbox->str, NULL, 10), ==, i);
	}
	children_stop(children, MANY_CHILDREN);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	/* As a careless parent may leave it. */
	signal(SIGCHLD, SIG_IGN);
	g_test_add_func("/child/run/input and outputs", test_input_and_outputs);
	g_test_add_func("/child/run/failures", test_failures);
	g_test_add_func("/child/run/own session", test_own_session);
	g_test_add_func("/child/run/ignored signals", test_ignored_signals_are_not_inherited);
	g_test_add_func("/child/run/limit", test_limit_kills_the_group);
	g_test_add_func("/child/run/cancelling", test_cancelling_kills_the_group);
	g_test_add_func("/child/last error line", test_last_error_line);
	g_test_add_func("/child/stop/reads the output", test_stopping_reads_the_output);
	g_test_add_func("/child/stop/kills at last", test_stopping_kills_at_last);
	g_test_add_func("/child/many", test_many_children);
	return g_test_run();
}
