#pragma once

/* The traffic of `soak --load`. */

#include "run/probe.h"

struct soak_load {
	struct link_test test;
	struct fabric *routes; /* a snapshot of its own, since it reads counters into that */
	bool is_tested;
};

/* Reads the routes and starts the agents. If no traffic can be sent, it fails and sets `*plan`. */
bool soak_load_start(struct soak_load *load, const struct settings *settings, double soak_seconds,
		     struct wire *wire, struct run **plan, GError **error);
/* Tests every link first, and then keeps them all busy until about this monotonic time. */
void soak_load_work(struct soak_load *load, int64_t until_us, const char *progress);
/* Adds the results to the soak's run, with what each link carried during the soak. */
void soak_load_finish(struct soak_load *load, struct run *run);
void soak_load_clear(struct soak_load *load);
typedef struct soak_load SoakLoad;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SoakLoad, soak_load_clear)
