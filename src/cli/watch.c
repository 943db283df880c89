/* ibvet watch */
#include "base/error.h"
#include "cli/commands.h"
#include "cli/events.h"
#include "cli/hook.h"
#include "cli/metrics_server.h"
#include "cli/terminal.h"
#include "cli/wire.h"
#include "fabric/names.h"
#include "finding/triage.h"
#include "report/files.h"
#include "report/metrics.h"
#include "store/store.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	DEFAULT_INTERVAL_S = 60,
	NAP_US = 100000
};

struct watcher {
	struct options options; /* a shallow copy, which comes to name the local port */
	char *device;
	struct tracker *tracker;
	struct hook *hook; /* or NULL */
	struct metrics_server *server; /* or NULL */
	struct watch_health health;
	int status; /* of the last scan */
	/* Each of these troubles is told when it begins, and not for every scan. */
	bool scan_fails, file_fails, output_fails;
};

/* One scan's changes on their way out. */
struct telling {
	const struct options *options;
	const struct report *report;
	bool is_first;
	bool goes_by_history; /* at the start, only that knows what an earlier watch has seen */
	GPtrArray *alarms; /* borrowed, for the hook */
};

/* On one line, and without the advice that follows a list of reasons. */
static char *cause_of(const GError *error)
{
	g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
	g_autoptr(GString) cause = g_string_new(lines[0]);

	for (char **line = lines + 1; *line && **line == ' '; line++)
		g_string_append_printf(cause, "; %s", g_strchug(*line));
	return printable_text(cause->str, cause->len);
}

static bool check_metrics_file(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat status;

	if (!*path || (!lstat(path, &status) && !S_ISREG(status.st_mode)))
		return fail(error, "--metrics-file: '%s' is not a regular file", path);
	if (access(folder, W_OK))
		return fail(error, "--metrics-file: cannot write to %s: %s", folder,
			    g_strerror(errno));
	return true;
}

static void write_text(FILE *out, const char *name, const void *text)
{
	size_t size;
	const void *bytes = g_bytes_get_data((GBytes *)text, &size);

	fwrite(bytes, 1, size, out);
}

static void replace_metrics_file(struct watcher *watcher, GBytes *text)
{
	g_autofree char *folder = g_path_get_dirname(watcher->options.metrics_file);
	g_autofree char *name = g_path_get_basename(watcher->options.metrics_file);
	g_autoptr(GError) error = NULL;

	if (!replace_files(folder, (const char *[]){ name, NULL }, write_text, text, &error) &&
	    !watcher->file_fails) {
		g_autofree char *cause = cause_of(error);

		fprintf(stderr, "ibvet: %s\n", cause);
	}
	watcher->file_fails = error;
}

static void publish_metrics(struct watcher *watcher, const struct report *report)
{
	if (!watcher->server && !watcher->options.metrics_file)
		return;
	watcher->health.failed_hooks = watcher->hook ? hook_failures(watcher->hook) : 0;

	g_autoptr(GBytes) text = metrics_render(&watcher->health, report);

	if (watcher->server)
		metrics_server_publish(watcher->server, text, watcher->health.last_success_us);
	if (watcher->options.metrics_file)
		replace_metrics_file(watcher, text);
}

static void tell_change(const struct change *change, void *context)
{
	const struct telling *telling = context;

	if (!telling->is_first)
		print_change(telling->options, telling->report, change);
	if (change->is_news && change->entry->severity > SEVERITY_INFO &&
	    (!telling->goes_by_history || change->finding->is_new))
		g_ptr_array_add(telling->alarms, (void *)change->finding);
}

static void tell(struct watcher *watcher, const struct conclusion *scan,
		 const struct report *report, const char *folder)
{
	g_autoptr(GPtrArray) alarms = g_ptr_array_new();
	bool is_first = watcher->health.scans == 1;
	struct telling telling = { &watcher->options, report, is_first,
				   is_first && folder && report->baseline_us, alarms };

	if (is_first)
		print_first_verdict(&watcher->options, report, folder);
	if (watcher->scan_fails)
		print_scan_resumed(&watcher->options, report);
	tracker_update(watcher->tracker, scan, report->findings, tell_change, &telling);
	if (watcher->hook && alarms->len)
		hook_run(watcher->hook,
			 &(struct report){ .fabric = report->fabric, .findings = alarms });
}

static void note_success(struct watcher *watcher, struct conclusion *scan)
{
	g_autofree char *folder = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) findings = judge_and_save(&watcher->options, scan, &folder, &error);
	struct report report = report_of(scan);

	if (error) {
		g_autofree char *cause = cause_of(error);

		finding_add(findings, CHECK_SCAN_NOT_SAVED, SEVERITY_WARNING, "%s", cause);
		triage_rank(findings, scan->fabric);
	}
	report.findings = findings;
	watcher->health.scans++;
	watcher->health.last_success_us = scan->fabric->time_us;
	watcher->health.is_saved = !error;
	watcher->status = findings_verdict(findings);
	publish_metrics(watcher, &report);
	tell(watcher, scan, &report, folder);
	watcher->scan_fails = false;
}

static void note_failure(struct watcher *watcher, const GError *error)
{
	g_autofree char *cause = cause_of(error);

	watcher->health.scans++;
	watcher->health.failed_scans++;
	watcher->status = EXIT_COULD_NOT_RUN;
	publish_metrics(watcher, NULL);
	if (!watcher->scan_fails)
		print_scan_failed(&watcher->options, cause);
	watcher->scan_fails = true;
}

/* Another of this machine's ports may lead to another subnet. The source is "DEVICE/PORT". */
static void keep_to_local_port(struct watcher *watcher, const struct fabric *fabric)
{
	const char *slash = strrchr(fabric->source, '/');

	watcher->options.device = watcher->device =
		g_strndup(fabric->source, slash - fabric->source);
	watcher->options.port = (int)g_ascii_strtoll(slash + 1, NULL, 10);
}

/* The port is opened each time: its driver may have been reloaded, or its P_Keys moved. */
static bool scan_once(struct watcher *watcher, GError **error)
{
	const struct options *options = &watcher->options;
	g_autoptr(Wire) wire = wire_open(options, error);
	g_autoptr(Fabric) fabric =
		wire && !interrupt_count()
			? wire_scan(wire, scan_parts_wanted(options) | SCAN_QUIETLY, error)
			: NULL;

	/* What we stopped ourselves says nothing about the fabric. */
	if (!fabric || (fabric->cut_short && interrupt_count()))
		return false;
	/* A port that went down after it was opened sees a fabric of one node. */
	if (port_at(fabric, fabric->origin)->state == PORT_DOWN)
		return fail(error, "the local port %s is down", fabric->source);
	if (!watcher->device)
		keep_to_local_port(watcher, fabric);

	g_autoptr(Trend) trend = trend_from_history(options, NULL, fabric);
	g_autoptr(Analysis) analysis = wire_analyse(wire, fabric);

	note_success(watcher, &(struct conclusion){ .kind = SCAN_KIND_SCAN,
						    .fabric = fabric,
						    .analysis = analysis,
						    .trend = trend });
	return true;
}

/* Fails only if nobody is left to listen. */
static bool flush_output(struct watcher *watcher, GError **error)
{
	bool has_failed = fflush(stdout) || ferror(stdout);

	if (has_failed && !watcher->hook && !watcher->server && !watcher->options.metrics_file)
		return fail(error, "cannot write the output: %s", g_strerror(errno));
	if (has_failed && !watcher->output_fails)
		fprintf(stderr, "ibvet: cannot write the output: %s; the watch goes on\n",
			g_strerror(errno));
	watcher->output_fails |= has_failed;
	clearerr(stdout);
	return true;
}

static void sleep_until(int64_t wake_us)
{
	for (int64_t now; !interrupt_count() && (now = g_get_monotonic_time()) < wake_us;)
		g_usleep(MIN(NAP_US, wake_us - now));
}

static int keep_watch(struct watcher *watcher, GError **error)
{
	while (!interrupt_count()) {
		int64_t next_us =
			g_get_monotonic_time() + (int64_t)(watcher->health.interval_s * 1e6);
		g_autoptr(GError) failure = NULL;

		if (!scan_once(watcher, &failure) && !interrupt_count()) {
			/* Most likely a mistake in the options, which waiting does not mend. */
			if (!watcher->health.scans) {
				g_propagate_error(error, g_steal_pointer(&failure));
				return EXIT_COULD_NOT_RUN;
			}
			note_failure(watcher, failure);
		}
		if (!flush_output(watcher, error))
			return EXIT_COULD_NOT_RUN;
		if (watcher->options.count && watcher->health.scans == watcher->options.count)
			return watcher->status;
		sleep_until(next_us);
	}
	return 0;
}

static bool open_outlets(struct watcher *watcher, GError **error)
{
	const struct options *options = &watcher->options;

	if (options->metrics_file && !check_metrics_file(options->metrics_file, error))
		return false;
	if (options->hook && !(watcher->hook = hook_new(options->hook, error)))
		return false;
	if (options->listen)
		watcher->server = metrics_server_start(options->listen, error);
	return !options->listen || watcher->server;
}

int run_watch(const struct options *options, GError **error)
{
	struct watcher watcher = {
		.options = *options,
		.tracker = tracker_new(),
		.health.interval_s =
			options->interval_s > 0 ? options->interval_s : DEFAULT_INTERVAL_S,
	};

	signal(SIGPIPE, SIG_IGN);
	interrupts_catch();

	int status =
		open_outlets(&watcher, error) ? keep_watch(&watcher, error) : EXIT_COULD_NOT_RUN;

	g_clear_pointer(&watcher.hook, hook_finish);
	g_clear_pointer(&watcher.server, metrics_server_stop);
	tracker_free(watcher.tracker);
	g_free(watcher.device);
	return status;
}
