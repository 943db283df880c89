#pragma once

/* Runs of test traffic alone. */

#include "run/link_test.h"
#include "run/verdict.h"

/* Between the hosts of the settings. `seconds` is of each test, or 0. The run is judged. */
struct run *run_pair_probe(const struct settings *settings, double seconds, GError **error);

struct link_choice {
	const GPtrArray *named; /* as NODE:PORT */
	bool suspects, all;
};

/* The same for links. If it lacks the consent to send, it sets `error` and returns the plan. */
struct run *run_link_probe(const struct settings *settings, double seconds,
			   struct link_choice choice, GError **error);

/* Runs a test that was started on this snapshot, which it takes, and judges it. */
struct run *run_link_test(struct link_test *test, struct fabric *fabric);
