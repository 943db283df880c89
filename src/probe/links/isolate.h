#pragma once

#include "probe/links/causes.h"

/*
 * Runs further flows until no route can tell the remaining suspects apart, and then confirms each
 * cause with a flow that runs alone. It also retests the `wanted` channels that have not passed
 * because their flows crossed another, slow one.
 */
void isolate_causes(struct link_tester *tester, const bool *wanted);
