#pragma once

/*
 * The keys that devices demand: the M_Key in SMPs, and another in each further management class.
 * No function here or elsewhere prints or stores one, not even in an error message.
 */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	VENDOR_CLASS = 0x0a, /* NVIDIA's */
	NODE_TO_NODE_CLASS = 0x0c
};

struct keys *keys_new(void);
void keys_free(struct keys *keys);

/* Sets a class's key for ports that no file lists. That of IB_SMI_DIRECT_CLASS is the M_Key. */
bool keys_set_default(struct keys *keys, uint8_t management_class, const char *text,
		      GError **error);
/* Reads a class's keys from the text of a file such as OpenSM's `guid2mkey`. */
bool keys_add_file(struct keys *keys, uint8_t management_class, const char *text, GError **error);
/* Reads the text of OpenSM's `neighbors` file. */
bool keys_add_neighbors(struct keys *keys, const char *text, GError **error);

/* Returns a port's key in a class other than the SMPs', or 0. Here and below, `keys` may be NULL.
 */
uint64_t keys_for_class(const struct keys *keys, uint8_t management_class, uint64_t port_guid);
/* Returns a port's M_Key. */
uint64_t keys_for_port(const struct keys *keys, uint64_t port_guid);
/*
 * Returns the key to use on try number `try` for the still unknown device that is cabled to a port.
 */
uint64_t keys_for_peer(const struct keys *keys, uint64_t port_guid, unsigned port, unsigned try);
