#pragma once

/* `ibvet status` */

#include "problem/status.h"
#include "run/settings.h"
#include "store/store.h"

struct status *status_load(const struct settings *settings, GError **error);
/* Only the open problems and the last looks. A history of nothing but dumps has `imported` ones. */
struct status *status_load_open(struct store *store, bool *imported);
