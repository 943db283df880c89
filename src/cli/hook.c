#include "cli/hook.h"

#include "base/error.h"
#include "base/json_fields.h"
#include "cli/terminal.h"
#include "fabric/names.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	TIME_LIMIT_US = 60000000,
	GRACE_US = 3000000,
	NAP_US = 20000,
	MAX_PENDING = 16
};

struct hook {
	char **argv;
	GThreadPool *runner; /* one thread, which takes input files */
	atomic_uint pending, failures;
	atomic_bool is_ending;
};

static void note_failure(struct hook *hook, const char *cause)
{
	g_autofree char *shown = printable_text(cause, strlen(cause));

	hook->failures++;
	fprintf(stderr, "ibvet: --exec failed: %s\n", shown);
}

/* A group of its own spares it Ctrl-C, and lets us end its children with it. */
static void detach(void *unused)
{
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
}

static bool await(struct hook *hook, GPid pid, GError **error)
{
	int64_t limit_us = g_get_monotonic_time() + TIME_LIMIT_US;
	int status = 0;

	while (!waitpid(pid, &status, WNOHANG)) {
		if (hook->is_ending || g_get_monotonic_time() >= limit_us) {
			kill(-pid, SIGKILL);
			waitpid(pid, NULL, 0);
			return hook->is_ending ? fail(error, "it was killed as the watch ended")
					       : fail(error, "it was killed after %d s",
						      TIME_LIMIT_US / G_USEC_PER_SEC);
		}
		g_usleep(NAP_US);
	}
	return g_spawn_check_exit_status(status, error);
}

static void run(void *input, void *context)
{
	struct hook *hook = context;
	g_autoptr(GError) error = NULL;
	GPid pid;

	/* What it prints must not get among the lines of JSON. */
	if (hook->is_ending)
		fail(&error, "the watch ended before its turn");
	else if (g_spawn_async_with_fds(NULL, hook->argv, NULL,
					G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, detach,
					NULL, &pid, fileno(input), STDERR_FILENO, -1, &error))
		await(hook, pid, &error);
	if (error)
		note_failure(hook, error->message);
	fclose(input);
	hook->pending--;
}

struct hook *hook_new(char **argv, GError **error)
{
	g_autofree char *program = g_find_program_in_path(argv[0]);

	if (!program) {
		fail(error, "--exec: '%s' is not a program that can be run", argv[0]);
		return NULL;
	}

	struct hook *hook = g_new0(struct hook, 1);

	hook->argv = argv;
	hook->runner = g_thread_pool_new(run, hook, 1, true, NULL);
	return hook;
}

static json_object *new_scan(const struct fabric *fabric)
{
	json_object *scan = json_object_new_object();

	set_text(scan, "source", fabric->source);
	set_text(scan, "time", time_label(fabric->time_us).text);
	return scan;
}

/* A file in memory: unlike a pipe it needs no reader, and unlike /tmp no room on a disk. */
void hook_run(struct hook *hook, const struct report *report)
{
	if (hook->pending >= MAX_PENDING) {
		note_failure(hook, "too many earlier runs are still waiting");
		return;
	}

	int fd = memfd_create("findings.json", MFD_CLOEXEC);
	FILE *input = fd < 0 ? NULL : fdopen(fd, "w+");

	if (input)
		write_subject_json(input, report, "scan", new_scan(report->fabric));
	if (!input || fflush(input) || lseek(fd, 0, SEEK_SET)) {
		note_failure(hook, g_strerror(errno));
		if (input)
			fclose(input);
		return;
	}
	hook->pending++;
	g_thread_pool_push(hook->runner, input, NULL);
}

unsigned hook_failures(struct hook *hook)
{
	return hook->failures;
}

void hook_finish(struct hook *hook)
{
	int64_t limit_us = g_get_monotonic_time() + TIME_LIMIT_US;

	for (int64_t now; hook->pending && (now = g_get_monotonic_time()) < limit_us;) {
		if (interrupt_count())
			limit_us = MIN(limit_us, now + GRACE_US);
		g_usleep(NAP_US);
	}
	hook->is_ending = true;
	g_thread_pool_free(hook->runner, false, true);
	g_free(hook);
}
