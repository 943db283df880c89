/* The sysfs files by which libibumad finds the simulated adapter, ibsim0. */
#pragma once

#include <limits.h>

/* Writes them into the fabric's folder, as the port stands now. */
void sysfs_create(int client_number);

/* Where a path under /sys/class really is. Returns `buffer`. */
const char *sysfs_path(const char *path, char buffer[PATH_MAX]);
