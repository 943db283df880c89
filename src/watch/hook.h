#pragma once

/* The command of --exec. Its runs take turns in the background, and each has a time limit. */

#include "report/report.h"

struct hook;

/* Borrows `argv`. Fails if there is no such program. */
struct hook *hook_new(char **argv, GError **error);
/* These findings of the run go to the command's standard input. */
void hook_run(struct hook *hook, const struct run *run, const GPtrArray *findings);
unsigned hook_failures(struct hook *hook);
/* Waits for the runs that are left; after Ctrl-C or SIGTERM, only briefly. */
void hook_finish(struct hook *hook);
