#pragma once

/* Snapshots from libibnetdisc, the crawler of infiniband-diags. */

#include "mad/engine.h"

/* A file that `ibnetdiscover --cache` wrote. */
struct fabric *ibnetdisc_load_cache(const char *path, GError **error);
/* The live fabric, for a second opinion. It has neither counters nor subnet managers. */
struct fabric *ibnetdisc_crawl(const char *device, int port, struct engine_limits limits,
			       uint64_t m_key, GError **error);
