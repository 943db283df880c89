#pragma once

/* The tests themselves, on work that has started. Each end runs the same function. */

#include "agent/work.h"

#include <json-c/json.h>

/*
 * These run one end of a test, and add its figures to `reply` if this end timed anything. On
 * failure they set work->failure and return false.
 */
bool measure_bandwidth(struct work *work, json_object *reply);
bool measure_latency(struct work *work, json_object *reply);
