/* /dev/infiniband/umad0 and issm0. The calls return what the system calls would. */
#pragma once

#include <poll.h>
#include <sys/types.h>

struct descriptor;

/* Joins the fabric, once. A program that never looks for an adapter takes no place in ibsim. */
void device_attach(void);

/* NULL for any other file. Takes no lock, since signal handlers call write(). */
struct descriptor *device_find(int fd);

int device_open(const char *name);
void device_forget(struct descriptor *descriptor);
int device_ioctl(struct descriptor *descriptor, unsigned long request, void *argument);
ssize_t device_read(struct descriptor *descriptor, void *buffer, size_t size);
ssize_t device_write(struct descriptor *descriptor, const void *buffer, size_t size);
int device_poll(struct pollfd *fds, nfds_t count, int timeout_ms);
