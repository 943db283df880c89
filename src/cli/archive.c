#include "cli/archive.h"

#include "base/error.h"
#include "cli/history.h"
#include "cli/terminal.h"
#include "fabric/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

enum {
	LOCK_POLL_US = 20000,
	LOCK_QUIET_US = 2000000,
	LOCK_PATIENCE_S = 60
};

/* It polls, since a blocking flock() would outlast Ctrl-C and SIGTERM, which are caught. */
bool wait_for_lock(int lock, const char *folder, GError **error)
{
	int64_t started_us = g_get_monotonic_time();
	unsigned interrupts_before = interrupt_count();
	bool announced = false;

	while (flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		int64_t waited_us = g_get_monotonic_time() - started_us;

		if (interrupt_count() != interrupts_before ||
		    waited_us >= (int64_t)LOCK_PATIENCE_S * G_USEC_PER_SEC)
			return fail(error, "cannot write to %s: another process keeps it locked",
				    folder);
		if (!announced && waited_us >= LOCK_QUIET_US) {
			g_autofree char *shown = printable_text(folder, strlen(folder));

			fprintf(stderr,
				"ibvet: waiting up to %d s for another process to unlock %s\n",
				LOCK_PATIENCE_S, shown);
			announced = true;
		}
		g_usleep(LOCK_POLL_US);
	}
	return true;
}

/* So that the reports of two scans at once are all of the one that was stored last. */
static int lock_folder(const char *folder, GError **error)
{
	g_autofree char *path = g_build_filename(folder, ".lock", NULL);
	int lock = g_mkdir_with_parents(folder, 0777)
			   ? -1
			   : open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);

	if (lock < 0) {
		fail(error, "cannot write to %s: %s", folder, g_strerror(errno));
	} else if (!wait_for_lock(lock, folder, error)) {
		close(lock);
		return -1;
	}
	return lock;
}

static struct store *begun(struct store *store, const char *kind, const struct report *report,
			   GError **error)
{
	if (store && store_begin_scan(store, kind, report->fabric, report->probing, error))
		return store;
	store_close(store);
	return NULL;
}

void archive_begin(struct archive *archive, const struct options *options, const char *kind,
		   const struct report *report)
{
	g_autofree char *path = history_path(options);

	*archive = (struct archive){ .folder = g_build_filename(options->folder, options->subfolder,
								NULL) };
	archive->lock = kind ? lock_folder(options->folder, &archive->error) : -1;
	if (archive->lock >= 0) {
		archive->writing = report_files_begin(archive->folder, report);
		archive->store =
			begun(store_open(path, &archive->error), kind, report, &archive->error);
	}
	archive->is_saving = archive->store;
	if (!archive->store && !is_of_a_probe_alone(report))
		archive->store =
			begun(store_open_scratch(), kind ?: SCAN_KIND_IMPORT, report, NULL);
}

bool archive_end(struct archive *archive, const struct report *report, GError **error)
{
	if (archive->is_saving)
		store_end_scan(archive->store, report->fabric, report->findings,
			       report->baseline_us, report->soak, &archive->error);
	g_clear_pointer(&archive->store, store_close);
	if (archive->writing) {
		report_files_end(archive->writing, report, archive->error ? NULL : &archive->error);
		close(archive->lock);
	}
	if (!archive->error)
		return archive->is_saving;
	g_propagate_error(error, g_steal_pointer(&archive->error));
	return false;
}

bool rewrite_reports(const char *folder, const struct report *report, GError **error)
{
	int lock = lock_folder(folder, error);

	if (lock < 0)
		return false;

	bool done = report_files_end(report_files_begin(folder, report), report, error);

	close(lock);
	return done;
}

void archive_clear(struct archive *archive)
{
	g_free(archive->folder);
}
