#include "watch/hook.h"

#include "base/child.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/json_fields.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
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
	GCancellable *ending;
};

static void note_failure(struct hook *hook, const char *cause)
{
	hook->failures++;
	g_message("--exec failed: %s", cause);
}

static void run_command(void *input, void *context)
{
	struct hook *hook = context;
	g_autoptr(GError) error = NULL;

	if (g_cancellable_is_cancelled(hook->ending))
		note_failure(hook, "the watch ended before its turn");
	else if (!child_run(hook->argv, fileno(input), TIME_LIMIT_US, hook->ending, &error))
		note_failure(hook, g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED)
					   ? "it was killed as the watch ended"
					   : error->message);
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
	hook->ending = g_cancellable_new();
	hook->runner = g_thread_pool_new(run_command, hook, 1, true, NULL);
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
void hook_run(struct hook *hook, const struct run *run, const GPtrArray *findings)
{
	if (hook->pending >= MAX_PENDING) {
		note_failure(hook, "too many earlier runs are still waiting");
		return;
	}

	int fd = memfd_create("findings.json", MFD_CLOEXEC);
	FILE *input = fd < 0 ? NULL : fdopen(fd, "w+");

	if (input)
		write_subject_json(input, findings, "scan", new_scan(run->fabric));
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
	g_cancellable_cancel(hook->ending);
	g_thread_pool_free(hook->runner, false, true);
	g_object_unref(hook->ending);
	g_free(hook);
}
