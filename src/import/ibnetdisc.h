#pragma once

/* Snapshots from libibnetdisc, the crawler of infiniband-diags. The caller frees them. */

#include "mad/engine.h"

/* Reads a file that `ibnetdiscover --cache` wrote. Returns NULL on failure. */
struct fabric *ibnetdisc_load_cache(const char *path, GError **error);
/* Scans the live fabric, without counters or subnet managers. Returns NULL on failure. */
struct fabric *ibnetdisc_crawl(const char *device, int port, struct engine_limits limits,
			       uint64_t m_key, GError **error);
