#include "run/soak.h"

#include "base/interrupt.h"
#include "base/terminal.h"
#include "run/clear.h"
#include "run/soak_load.h"

enum {
	PROGRESS_PERIOD_US = 100000,
	SAMPLES = 10,
	SHORTEST_PERIOD_US = 1000000,
	LONGEST_PERIOD_US = 60000000,
	IDLE_PER_BUSY = 10, /* sampling keeps the fabric busy for at most a tenth of the time */
};

struct soak {
	struct soak_request request;
	struct wire *wire;
	unsigned last_parts; /* of enum scan_part, for the scan at the end */
	struct soak_load *load; /* runs between samples in place of waiting; or NULL */
	struct trend *trend;
	struct fabric *last; /* the latest sample */
	struct soak_result result;
};

static int64_t sample_period_us(const struct soak *soak, const struct fabric *baseline)
{
	int64_t even_us = (int64_t)(soak->request.seconds * 1e6) / SAMPLES;

	if (soak->request.sample_every_s > 0)
		return (int64_t)(soak->request.sample_every_s * 1e6);
	return MAX(CLAMP(even_us, SHORTEST_PERIOD_US, LONGEST_PERIOD_US),
		   IDLE_PER_BUSY * baseline->duration_us);
}

/* Returns false if it was interrupted. */
static bool wait_until(const struct soak *soak, int64_t wake_us, int64_t end_us)
{
	const struct trend_totals *so_far = &soak->result.totals;
	bool has_work = soak->load;

	for (int64_t now = g_get_monotonic_time();
	     !interrupt_count() && (has_work || now < wake_us); now = g_get_monotonic_time()) {
		g_autofree char *progress =
			g_strdup_printf("watching: %s left, %s error%s so far on %s link%s",
					duration_label((double)MAX(end_us - now, 0) / 1e6).text,
					count_label(so_far->errors).text, plural_s(so_far->errors),
					count_label(so_far->links_with_errors).text,
					plural_s(so_far->links_with_errors));

		if (has_work) {
			soak_load_work(soak->load, wake_us, progress);
			has_work = false;
		} else {
			progress_show("%s (Ctrl-C reports now)", progress);
			sleep_until(MIN(now + PROGRESS_PERIOD_US, wake_us));
		}
	}
	return !interrupt_count();
}

/* Takes the baseline. */
static bool take_samples(struct soak *soak, struct fabric *baseline, GError **error)
{
	int64_t end_us = g_get_monotonic_time() + (int64_t)(soak->request.seconds * 1e6);
	int64_t period_us = sample_period_us(soak, baseline);
	struct trend_totals *totals = &soak->result.totals;

	soak->trend = trend_new(baseline);
	soak->result.planned_seconds = soak->request.seconds;
	/* Samples are whole scans, so that a LID that moves takes its counters along. */
	for (bool is_last = false; !is_last;) {
		int64_t wake_us = MIN(g_get_monotonic_time() + period_us, end_us);
		g_autoptr(GError) failure = NULL;

		soak->result.interrupted = !wait_until(soak, wake_us, end_us);
		is_last = soak->result.interrupted || wake_us == end_us;
		if (is_last)
			progress_end();

		struct fabric *sample = wire_scan(
			soak->wire,
			is_last ? soak->last_parts : SCAN_COUNTERS | SCAN_MANAGERS | SCAN_QUIETLY,
			&failure);

		/*
		 * A sample that is missing or was stopped leaves the one before it to be reported.
		 */
		if (sample && (!sample->cut_short || !soak->last)) {
			fabric_free(soak->last);
			soak->last = sample;
			trend_add(soak->trend, sample);
			*totals = trend_totals(soak->trend, sample);
			continue;
		}
		fabric_free(sample);
		soak->result.interrupted = true;
		if (is_last && !soak->last)
			g_propagate_error(error, g_steal_pointer(&failure));
		else if (failure)
			g_message("a sample is missing: %s", failure->message);
	}
	return soak->last != NULL;
}

static bool record_baseline(const struct settings *settings, const struct soak *soak,
			    struct fabric *baseline, GError **error)
{
	g_autoptr(GError) failure = NULL;

	if (soak->request.clears_first)
		return clear_and_record(settings, soak->wire, baseline,
					(struct clearing){ .listen = soak->request.listen }, error);
	/* Said now, so that nobody waits for hours to learn it. */
	if (!scan_record(RUN_BASELINE, settings, baseline, soak->request.listen, &failure))
		g_message("the baseline was not saved: %s", failure->message);
	return true;
}

static struct run *soak_from(const struct settings *settings, struct soak *soak,
			     struct fabric *baseline, GError **error)
{
	if (!take_samples(soak, baseline, error)) {
		trend_free(soak->trend);
		return NULL;
	}

	struct run *run = run_new(RUN_SOAK, settings, soak->last);

	run_set_trend(run, soak->trend);
	run->has_own_baseline = true;
	run->soak = g_memdup2(&soak->result, sizeof(soak->result));
	if (soak->load)
		soak_load_finish(soak->load, run);
	return run;
}

struct run *run_soak(const struct settings *settings, struct soak_request request, GError **error)
{
	g_autoptr(Wire) wire = wire_open(settings, error);
	g_auto(SoakLoad) load = { 0 };
	struct soak soak = { .request = request,
			     .wire = wire,
			     .last_parts = scan_parts_wanted(settings),
			     .load = request.under_load ? &load : NULL,
			     .result.cleared = request.clears_first };
	struct run *run = NULL;

	if (!wire ||
	    (soak.load && !soak_load_start(&load, settings, request.seconds, wire, &run, error)))
		return run;

	g_autoptr(Fabric) baseline = wire_scan(
		wire, SCAN_COUNTERS | SCAN_MANAGERS | (soak.last_parts & (SCAN_PLUGINS | SCAN_PHY)),
		error);

	if (baseline && baseline->cut_short)
		run = scan_begin(RUN_SCAN, settings, NULL, g_steal_pointer(&baseline));
	else if (baseline && record_baseline(settings, &soak, baseline, error))
		run = soak_from(settings, &soak, g_steal_pointer(&baseline), error);
	if (run)
		scan_finish(run, settings, wire, NULL);
	return run;
}
