#pragma once

#include <glib.h>
#include <stdbool.h>

/*
 * Locks a descriptor that guards `folder`. Fails if another process holds it for a minute, or until
 * an interrupt. On a file system without locks, it succeeds.
 */
bool wait_for_lock(int lock, const char *folder, GError **error);
/* Makes the folder and this file in it, and locks the file. Returns its descriptor, or -1. */
int lock_file(const char *folder, const char *name, GError **error);
