#pragma once

/* A transport that answers from a capture. It has a clock of its own, so timeouts take no time. */

#include "capture/answers.h"

/*
 * `*lacks_topology` is set once something is asked that discovery needs and the capture has not.
 * That and the answers must outlive the result.
 */
struct transport *replay_open(struct answers *answers, const char *name, bool *lacks_topology);
