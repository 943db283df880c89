#include "watch/watch.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/printable.h"
#include "report/files.h"
#include "report/metrics.h"
#include "run/scan.h"
#include "watch/events.h"
#include "watch/hook.h"
#include "watch/metrics_server.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	DEFAULT_INTERVAL_S = 60
};

struct watcher {
	const struct settings *settings;
	const struct watch_request *request;
	char *device; /* that the first scan went by */
	int port;
	struct changes changes;
	struct hook *hook; /* or NULL */
	struct metrics_server *server; /* or NULL */
	struct watch_health health;
	int status; /* of the last scan */
	/* Each of these troubles is told when it begins, and not for every scan. */
	bool scan_fails, keys_fail, file_fails, output_fails;
};

/* One scan's changes on their way out. */
struct telling {
	const struct watcher *watcher;
	const struct run *run;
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
	g_autofree char *folder = g_path_get_dirname(watcher->request->metrics_file);
	g_autofree char *name = g_path_get_basename(watcher->request->metrics_file);
	g_autoptr(GError) error = NULL;

	if (!replace_files(folder, (const char *[]){ name, NULL }, write_text, text, &error) &&
	    !watcher->file_fails) {
		g_autofree char *cause = cause_of(error);

		g_message("%s", cause);
	}
	watcher->file_fails = error;
}

static void publish_metrics(struct watcher *watcher, const struct run *run)
{
	if (!watcher->server && !watcher->request->metrics_file)
		return;
	watcher->health.failed_hooks = watcher->hook ? hook_failures(watcher->hook) : 0;

	g_autoptr(GBytes) text = metrics_render(&watcher->health, run);

	if (watcher->server)
		metrics_server_publish(watcher->server, text, watcher->health.last_success_us);
	if (watcher->request->metrics_file)
		replace_metrics_file(watcher, text);
}

static void tell_change(const struct change *change, void *context)
{
	const struct telling *telling = context;

	if (telling->watcher->health.scans > 1)
		print_change(telling->watcher->request->as_json, telling->run, change);
	if (change->is_news && change->told->severity > SEVERITY_INFO)
		g_ptr_array_add(telling->alarms, (void *)change->finding);
}

static void note_success(struct watcher *watcher, const struct run *run)
{
	g_autoptr(GPtrArray) alarms = g_ptr_array_new();

	watcher->health.scans++;
	watcher->health.last_success_us = run->fabric->time_us;
	watcher->health.is_saved = run->folder;
	watcher->status = findings_verdict(run->findings);
	publish_metrics(watcher, run);
	if (watcher->health.scans == 1)
		print_first_verdict(watcher->request->as_json, run, watcher->request->lists_all);
	if (watcher->scan_fails)
		print_scan_resumed(watcher->request->as_json, run);
	watcher->scan_fails = false;
	changes_follow(&watcher->changes, run, tell_change,
		       &(struct telling){ watcher, run, alarms });
	if (watcher->hook && alarms->len)
		hook_run(watcher->hook, run, alarms);
}

static void note_failure(struct watcher *watcher, const GError *error)
{
	g_autofree char *cause = cause_of(error);

	watcher->health.scans++;
	watcher->health.failed_scans++;
	watcher->status = WATCH_SCAN_FAILED;
	publish_metrics(watcher, NULL);
	if (!watcher->scan_fails)
		print_scan_failed(watcher->request->as_json, cause);
	watcher->scan_fails = true;
}

/* Another of this machine's ports may lead to another subnet. The source is "DEVICE/PORT". */
static void keep_to_local_port(struct watcher *watcher, const struct fabric *fabric)
{
	const char *slash = strrchr(fabric->source, '/');

	watcher->device = g_strndup(fabric->source, slash - fabric->source);
	watcher->port = (int)g_ascii_strtoll(slash + 1, NULL, 10);
}

/* The port is opened each time: its driver may have been reloaded, or its P_Keys moved. */
static bool scan_once(struct watcher *watcher, GError **error)
{
	const struct settings *settings = watcher->settings;
	g_autoptr(Wire) wire =
		watcher->device ? wire_open_at(settings, watcher->device, watcher->port, error)
				: wire_open(settings, error);
	g_autoptr(Fabric) fabric =
		wire && !interrupt_count()
			? wire_scan(wire, scan_parts_wanted(settings) | SCAN_QUIETLY, error)
			: NULL;

	/* What we stopped ourselves says nothing about the fabric. */
	if (!fabric || (fabric->cut_short && interrupt_count()))
		return false;
	/* A port that went down after it was opened sees a fabric of one node. */
	if (port_at(fabric, fabric->origin)->state == PORT_DOWN)
		return fail(error, "the local port %s is down", fabric->source);
	if (!watcher->device)
		keep_to_local_port(watcher, fabric);

	g_autoptr(Run) run = scan_begin(RUN_SCAN, settings, NULL, g_steal_pointer(&fabric));

	if (watcher->changes.problems) {
		g_ptr_array_unref(run->problems);
		run->problems = problems_copy_open(watcher->changes.problems);
	}
	scan_finish(run, settings, wire, NULL);
	note_success(watcher, run);
	return true;
}

/* The subnet manager adds keys for new devices, and may change all when it restarts. */
static void reread_keys(struct watcher *watcher)
{
	g_autoptr(GError) error = NULL;

	if (!settings_reread_keys(watcher->settings, &error) && !watcher->keys_fail)
		g_message("--keys: %s; the watch goes on with the keys that it has",
			  error->message);
	watcher->keys_fail = error;
}

/* Fails only if nobody is left to listen. */
static bool flush_output(struct watcher *watcher, GError **error)
{
	bool has_failed = fflush(stdout) || ferror(stdout);

	if (has_failed && !watcher->hook && !watcher->server && !watcher->request->metrics_file)
		return fail(error, "cannot write the output: %s", g_strerror(errno));
	if (has_failed && !watcher->output_fails)
		g_message("cannot write the output: %s; the watch goes on", g_strerror(errno));
	watcher->output_fails |= has_failed;
	clearerr(stdout);
	return true;
}

static int keep_watch(struct watcher *watcher, GError **error)
{
	while (!interrupt_count()) {
		int64_t next_us =
			g_get_monotonic_time() + (int64_t)(watcher->health.interval_s * 1e6);
		g_autoptr(GError) failure = NULL;

		if (watcher->health.scans)
			reread_keys(watcher);
		if (!scan_once(watcher, &failure) && !interrupt_count()) {
			/* Most likely a mistake in the options, which waiting does not mend. */
			if (!watcher->health.scans) {
				g_propagate_error(error, g_steal_pointer(&failure));
				return WATCH_SCAN_FAILED;
			}
			note_failure(watcher, failure);
		}
		if (!flush_output(watcher, error))
			return WATCH_SCAN_FAILED;
		if (watcher->request->count && watcher->health.scans == watcher->request->count)
			return watcher->status;
		sleep_until(next_us);
	}
	return 0;
}

static bool open_outlets(struct watcher *watcher, GError **error)
{
	const struct watch_request *request = watcher->request;

	if (request->metrics_file && !check_metrics_file(request->metrics_file, error))
		return false;
	if (request->hook && !(watcher->hook = hook_new(request->hook, error)))
		return false;
	if (request->listen)
		watcher->server = metrics_server_start(request->listen, error);
	return !request->listen || watcher->server;
}

int watch_fabric(const struct settings *settings, const struct watch_request *request,
		 GError **error)
{
	struct settings repeated = settings_for_repeating(settings);
	struct watcher watcher = {
		.settings = &repeated,
		.request = request,
		.health.interval_s =
			request->interval_s > 0 ? request->interval_s : DEFAULT_INTERVAL_S,
	};

	signal(SIGPIPE, SIG_IGN);
	interrupts_catch();

	int status =
		open_outlets(&watcher, error) ? keep_watch(&watcher, error) : WATCH_SCAN_FAILED;

	g_clear_pointer(&watcher.hook, hook_finish);
	g_clear_pointer(&watcher.server, metrics_server_stop);
	changes_clear(&watcher.changes);
	g_free(watcher.device);
	settings_end_repeating(&repeated);
	return status;
}
