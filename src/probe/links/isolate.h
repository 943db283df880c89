#pragma once

#include "probe/links/causes.h"

/*
 * Sends further flows until no route can tell the suspects apart, and confirms each cause alone.
 * Channels for which `wanted` is true, and which a slow neighbour hid, are tested too.
 */
void isolate_causes(struct link_tester *tester, const bool *wanted);
