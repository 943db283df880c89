#pragma once

/* M_Keys. No function here or elsewhere prints or stores one, not even in an error message. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct keys *keys_new(void);
void keys_free(struct keys *keys);

/* Sets the key for ports that no file lists. */
bool keys_set_default(struct keys *keys, const char *text, GError **error);
/* These read the text of OpenSM's `guid2mkey` and `neighbors` files. */
bool keys_add_guid2mkey(struct keys *keys, const char *text, GError **error);
bool keys_add_neighbors(struct keys *keys, const char *text, GError **error);

/* Returns a port's key. Here and below, `keys` may be NULL. */
uint64_t keys_for_port(const struct keys *keys, uint64_t port_guid);
/*
 * Returns the key to use on try number `try` for the still unknown device that is cabled to a port.
 */
uint64_t keys_for_peer(const struct keys *keys, uint64_t port_guid, unsigned port, unsigned try);
