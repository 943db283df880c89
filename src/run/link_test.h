#pragma once

/* Traffic over a fabric's links, for `probe`, `scan --probe` and `soak --load`. */

#include "probe/links/links.h"
#include "run/wire.h"

/* A probe's request, as the settings describe it. It must stay where it is. */
struct link_test {
	const struct settings *settings;
	struct probe_options options;
	struct probe_request request;
	struct link_request links;
	GArray *targets; /* named by the user or granted by Slurm; perhaps none */
	struct wire *wire;
	struct fabric *fabric;
	struct link_probe *probe;
	bool awaits_consent; /* so it is only a plan */
};

/* `seconds` is of each test, or 0 for the default. */
bool link_test_init(struct link_test *test, const struct settings *settings, double seconds,
		    GError **error);
void link_test_clear(struct link_test *test);
typedef struct link_test LinkTest;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LinkTest, link_test_clear)

/* Returns a request for these links, which reads the counters of `fabric` if there is a `wire`. */
struct link_request link_test_request(struct link_test *test, const bool *links);
/*
 * Starts a probe of these links (by port; NULL for all). Unless hosts are named or may be chosen,
 * it is a dry run on hosts of its own choice. `wire` reads the counters, and may be NULL.
 */
bool link_test_start(struct link_test *test, struct wire *wire, struct fabric *fabric,
		     const bool *links, GError **error);
void link_test_finish(struct link_test *test, struct probe_result *result);

#define CONSENT_NEEDED                                                                           \
	"no traffic was sent, as it would disturb jobs: name the hosts that may get it, or add " \
	"--yes"
/*
 * Joins the planes, since traffic takes them all at once. The first plane's tables stand for all,
 * so a cable that lacks that plane is left out.
 */
void join_for_probe(struct fabric *fabric);
