/* ibvet scan, ibvet soak */
#include "cli/scan.h"

#include "base/error.h"
#include "cli/clearing.h"
#include "cli/commands.h"
#include "cli/load.h"
#include "cli/outcome.h"
#include "cli/source.h"
#include "cli/watching.h"
#include "store/store.h"

#include <signal.h>

static int scan_offline(const struct options *options, GError **error)
{
	struct source source;

	if (options->interval_s > 0 || options->probes) {
		fail(error, "%s needs the live fabric, so it does not go with --from",
		     options->probes ? "--probe" : "--interval");
		return EXIT_COULD_NOT_RUN;
	}
	if (!source_load(options, true, &source, error))
		return EXIT_COULD_NOT_RUN;

	g_autoptr(Fabric) fabric = source.fabric;
	g_autoptr(Trend) trend = source.baseline ? trend_between(source.baseline, fabric) : NULL;
	g_autoptr(Analysis) analysis = analysis_new(fabric, options->hosts, options->service_level);

	return conclude(options, &(struct conclusion){
					 .kind = source.is_own_history ? NULL : SCAN_KIND_IMPORT,
					 .fabric = fabric,
					 .analysis = analysis,
					 .trend = trend,
					 .is_soak = trend && source.is_soak });
}

/* The scan stands even if this fails. */
static void probe_suspects(const struct options *options, struct wire *wire,
			   struct conclusion *conclusion)
{
	g_autoptr(GPtrArray) findings = judge_snapshot(options, conclusion);
	g_autofree bool *links = g_new0(bool, conclusion->fabric->ports->len);
	g_auto(TrafficRun) run = { 0 };
	g_autoptr(GError) error = NULL;

	mark_blamed_links(findings, conclusion->fabric, links);
	if (traffic_run_init(&run, options, 0, &error) &&
	    traffic_run_start(&run, options, wire, conclusion->fabric, links, &error)) {
		link_probe_run(run.probe);
		traffic_run_finish(&run, &conclusion->probe);
	}
	if (error || run.awaits_consent)
		fprintf(stderr, "ibvet: %s\n", error ? error->message : CONSENT_NEEDED);
}

static int conclude_live(const struct options *options, struct wire *wire,
			 struct conclusion conclusion)
{
	g_autoptr(Analysis) analysis = wire_analyse(wire, conclusion.fabric);

	conclusion.analysis = analysis;
	if (options->probes)
		probe_suspects(options, wire, &conclusion);
	return conclude(options, &conclusion);
}

int conclude_scan(const struct options *options, struct wire *wire, struct prefetch *prefetch,
		  struct fabric *fabric)
{
	g_autoptr(Trend) trend = trend_from_history(options, prefetch, fabric);

	if (options->since_us && !trend)
		fputs("ibvet: --since: the history has no earlier scan of this fabric\n", stderr);

	return conclude_live(
		options, wire,
		(struct conclusion){ .kind = SCAN_KIND_SCAN, .fabric = fabric, .trend = trend });
}

static bool prepare_baseline(const struct options *options, struct wire *wire,
			     struct fabric *baseline, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (options->clear)
		return clear_and_record(options, wire, baseline, NULL, error);
	/* Said now, so that nobody waits for hours to learn it. */
	if (!record(options, SCAN_KIND_BASELINE, baseline, &failure))
		fprintf(stderr, "ibvet: the baseline was not saved: %s\n", failure->message);
	return true;
}

static int watch_and_conclude(const struct options *options, struct watch watch, GError **error)
{
	/* Ctrl-C also ends the reader in "ibvet soak 2>&1 | tee", before the scan is stored. */
	signal(SIGPIPE, SIG_IGN);

	g_autoptr(Wire) wire = wire_open(options, error);
	g_auto(Load) load = { 0 };

	if (!wire || (options->load && !load_start(&load, options, wire, error)))
		return EXIT_COULD_NOT_RUN;

	g_autoptr(Fabric) baseline =
		wire_scan(wire,
			  SCAN_COUNTERS | SCAN_MANAGERS |
				  (scan_parts_wanted(options) & (SCAN_PLUGINS | SCAN_PHY)),
			  error);
	int status = EXIT_COULD_NOT_RUN;

	if (baseline && baseline->cut_short)
		return conclude_scan(options, wire, NULL, baseline);
	if (!baseline || !prepare_baseline(options, wire, baseline, error))
		return status;
	watch.result.cleared = options->clear;
	watch.more_parts = scan_parts_wanted(options);
	watch.work = options->load ? load_work : NULL;
	watch.context = &load;
	if (watch_counters(wire, g_steal_pointer(&baseline), &watch, error)) {
		struct conclusion conclusion = { .kind = SCAN_KIND_SOAK,
						 .fabric = watch.last,
						 .trend = watch.trend,
						 .is_soak = true,
						 .soak = &watch.result };

		if (options->load)
			load_finish(&load, &watch, &conclusion.probe);
		status = conclude_live(options, wire, conclusion);
	}
	watch_destroy(&watch);
	return status;
}

int run_scan(const struct options *options, GError **error)
{
	struct watch two_samples = { .seconds = options->interval_s,
				     .sample_every_s = options->interval_s };

	if (options->since_us && (options->sources->len || options->interval_s > 0)) {
		fail(error, "--since compares a live scan with the history, so it does not go with "
			    "--from or --interval");
		return EXIT_COULD_NOT_RUN;
	}
	if (options->all_subnets)
		return scan_all_subnets(options, error);
	if (options->sources->len)
		return scan_offline(options, error);
	if (options->interval_s > 0)
		return watch_and_conclude(options, two_samples, error);

	g_autoptr(Prefetch) prefetch = prefetch_start(options);
	g_autoptr(Wire) wire = wire_open(options, error);
	g_autoptr(Fabric) fabric = wire ? wire_scan(wire, scan_parts_wanted(options), error) : NULL;

	return fabric ? conclude_scan(options, wire, prefetch, fabric) : EXIT_COULD_NOT_RUN;
}

int run_soak(const struct options *options, GError **error)
{
	struct watch watch = { .seconds = options->duration_s,
			       .sample_every_s = options->interval_s };

	if (options->duration_s > 0)
		return watch_and_conclude(options, watch, error);
	fail(error, "say how long to soak, such as --duration 30m");
	return EXIT_COULD_NOT_RUN;
}
