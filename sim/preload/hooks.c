/* The libc calls through which libibumad reaches the kernel, diverted to the simulated device. */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "sysfs.h"

#define HOOK __attribute__((visibility("default")))

/* Looked up on first use: other libraries' constructors may call a hook before ours could run. */
#define NEXT(name)                                      \
	({                                              \
		static typeof(name) *next;              \
		if (!next)                              \
			next = dlsym(RTLD_NEXT, #name); \
		next;                                   \
	})

static const char device_folder[] = "/dev/infiniband/";

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *divert(const char *path, char buffer[PATH_MAX])
{
	if (!starts_with(path, "/sys/class/infiniband"))
		return path;
	device_attach();
	return sysfs_path(path, buffer);
}

/* Takes all of /dev/infiniband, so that no simulated command can open a real adapter. */
static int open_with(typeof(open) next, const char *path, int flags, va_list rest)
{
	bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	char buffer[PATH_MAX];

	if (starts_with(path, device_folder))
		return device_open(path + strlen(device_folder));
	return next(divert(path, buffer), flags, has_mode ? va_arg(rest, mode_t) : 0);
}

#define OPEN_HOOK(name)                                            \
	HOOK int name(const char *path, int flags, ...)            \
	{                                                          \
		va_list rest;                                      \
		va_start(rest, flags);                             \
		int fd = open_with(NEXT(name), path, flags, rest); \
		va_end(rest);                                      \
		return fd;                                         \
	}

OPEN_HOOK(open)
OPEN_HOOK(open64)

HOOK DIR *opendir(const char *path)
{
	char buffer[PATH_MAX];

	return NEXT(opendir)(divert(path, buffer));
}

HOOK int scandir(const char *path, struct dirent ***entries, int (*filter)(const struct dirent *),
		 int (*compare)(const struct dirent **, const struct dirent **))
{
	char buffer[PATH_MAX];

	return NEXT(scandir)(divert(path, buffer), entries, filter, compare);
}

HOOK int close(int fd)
{
	struct descriptor *descriptor = device_find(fd);

	if (descriptor)
		device_forget(descriptor);
	return NEXT(close)(fd);
}

HOOK ssize_t read(int fd, void *buffer, size_t size)
{
	struct descriptor *descriptor = device_find(fd);

	return descriptor ? device_read(descriptor, buffer, size) : NEXT(read)(fd, buffer, size);
}

HOOK ssize_t write(int fd, const void *buffer, size_t size)
{
	struct descriptor *descriptor = device_find(fd);

	return descriptor ? device_write(descriptor, buffer, size) : NEXT(write)(fd, buffer, size);
}

HOOK int ioctl(int fd, unsigned long request, ...)
{
	struct descriptor *descriptor = device_find(fd);
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);
	return descriptor ? device_ioctl(descriptor, request, argument)
			  : NEXT(ioctl)(fd, request, argument);
}

/* glibc declares the array write-only, which makes GCC take reading it for a mistake. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
HOOK int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
	for (nfds_t i = 0; i < count; i++)
		if (device_find(fds[i].fd))
			return device_poll(fds, count, timeout_ms);
	return NEXT(poll)(fds, count, timeout_ms);
}
