#pragma once

/* When each launcher is started, and how long its agents may take to greet. */

#include "probe/launch/agent_pool.h"

/*
 * Starts the launchers whose turn has come, takes greetings for 0.1 s at most, and marks as lost
 * the agents that are late. Call it until startup_progress() returns NULL.
 */
void startup_advance(struct agent_pool *pool);

/*
 * Returns a progress line that says what is being waited for, or NULL if every agent has greeted or
 * is lost. The caller frees it.
 */
char *startup_progress(const struct agent_pool *pool);
