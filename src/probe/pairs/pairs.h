#pragma once

#include "probe/probe.h"

/*
 * Pairs the targets with each other. It needs no management access: `fabric` starts empty and gains
 * a node for each endpoint. The snapshots in `topologies` only tell how far apart endpoints are.
 */
bool probe_pairs(const struct probe_request *request, const GPtrArray *topologies,
		 struct fabric *fabric, struct probe_result *result, GError **error);
