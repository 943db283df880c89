#pragma once

/* OpenSM's key files. */

#include "mad/keys.h"

/* `management_class` says which keys the file holds; see keys_add_file(). */
bool keys_read_file(struct keys *keys, uint8_t management_class, const char *path, GError **error);
/* Reads `neighbors`, if the folder has it. */
bool keys_read_neighbors(struct keys *keys, const char *folder, GError **error);
/* Reads all key files that the folder has. Fails if it has none. */
bool keys_read_folder(struct keys *keys, const char *folder, GError **error);
