#include "shared.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct fabric *fabric;
struct run *run;
char fabric_folder[PATH_MAX / 2];

static int fabric_fd;

void give_up(const char *what)
{
	fprintf(stderr, "ibvet-sim: %s: %s\n", what, strerror(errno));
	_exit(125);
}

static void *map(const char *path, int *fd)
{
	struct stat status;

	*fd = open(path, O_RDWR | O_CLOEXEC);
	if (*fd < 0 || fstat(*fd, &status))
		give_up(path);

	void *memory = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0);

	if (memory == MAP_FAILED)
		give_up(path);
	/* Read-ahead in the sparse tables would count as the program's memory. */
	madvise(memory, status.st_size, MADV_RANDOM);
	return memory;
}

void shared_map(void)
{
	const char *run_path = getenv("IBVET_SIM_RUN");
	char path[PATH_MAX];
	int run_fd;

	errno = EINVAL;
	if (!run_path)
		give_up("IBVET_SIM_RUN");
	run = map(run_path, &run_fd);
	close(run_fd);

	snprintf(fabric_folder, sizeof(fabric_folder), "%s", run_path);
	dirname(fabric_folder);
	snprintf(path, sizeof(path), "%s/fabric.state", fabric_folder);
	fabric = map(path, &fabric_fd);
	errno = EPROTO;
	if (fabric->size_before_ports != sizeof(*fabric))
		give_up("the preload is from another version");
}

void shared_lock(void)
{
	while (flock(fabric_fd, LOCK_EX) && errno == EINTR)
		;
}

void shared_unlock(void)
{
	flock(fabric_fd, LOCK_UN);
}
