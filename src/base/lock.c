#include "base/lock.h"

#include "base/error.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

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
			g_message("waiting up to %d s for another process to unlock %s",
				  LOCK_PATIENCE_S, folder);
			announced = true;
		}
		g_usleep(LOCK_POLL_US);
	}
	return true;
}

int lock_file(const char *folder, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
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
