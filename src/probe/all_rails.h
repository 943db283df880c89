#pragma once

/* A job uses all of a host's adapters at once, which its PCIe tree and its memory must feed. */

#include "probe/prober.h"

/* Returns how many rounds test_all_rails() takes at least; 0 if under two hosts have rails. */
unsigned all_rails_rounds(const struct prober *prober);
/*
 * Has each host send on all its rails at once, and then receive, and reports those that lose by it.
 * Rails that are blamed already sit out.
 */
void test_all_rails(struct prober *prober, const struct traffic *traffic);
