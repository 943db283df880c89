#pragma once

/* Keeps every MAD of a command in a capture, without its keys. A timeout is a request alone. */

#include "mad/transport.h"

#include <glib.h>

struct recorder;

/* The file is made when the first port is opened. */
struct recorder *recorder_new(void);
void recorder_free(struct recorder *recorder);
/* Fails if that would overwrite something else than a capture. */
bool recorder_set_path(struct recorder *recorder, const char *path, GError **error);
void recorder_make_anonymous(struct recorder *recorder);
/* NULL until it is set. */
const char *recorder_path(const struct recorder *recorder);

/*
 * Returns a transport that records what passes `inner`, and owns it; on failure that is closed.
 * Without a recorder or an `inner`, it returns `inner`. Each further local port gets a file of its
 * own, with the port's name before the extension.
 */
struct transport *recorder_wrap(struct recorder *recorder, struct transport *inner, GError **error);
/* Fails if a file is not whole, or nothing was recorded. */
bool recorder_finish(struct recorder *recorder, GError **error);
