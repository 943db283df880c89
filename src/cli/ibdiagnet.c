/* Runs ibdiagnet's stages, and says on the screen and in the log how each step ended. */
#include "cli/ibdiagnet.h"

#include "base/error.h"
#include "check/check.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/wire.h"
#include "ibdiagnet/events.h"
#include "ibdiagnet/log.h"
#include "ibdiagnet/phy.h"
#include "ibdiagnet/scope.h"
#include "mad/local_port.h"
#include "plugin/plugins.h"
#include "report/structure.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
	NAP_US = 100000
};

struct run {
	const struct request *request;
	struct wire *wire;
	struct dump dump;
	struct analysis *analysis;
	FILE *log;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_screen_and_log(run, out) \
	for (FILE *out = stdout; out; (out) = (out) == stdout ? (run)->log : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static void report_step(struct run *run, enum stage_step step)
{
	log_write_step(stdout, &run->dump, step, run->request->screen_limit);
	log_write_step(run->log, &run->dump, step, UINT_MAX);
}

static void report_steps(struct run *run, enum stage stage)
{
	for (enum stage_step step = 0; step < STEP_COUNT; step++) {
		if (step_infos[step].stage != stage)
			continue;
		if (run->request->skips_step[step])
			g_array_set_size(run->dump.events[step], 0);
		else
			report_step(run, step);
	}
}

static void apply_checks(struct run *run, check_family *family, const struct plan_match *plan)
{
	g_autoptr(GPtrArray) findings = findings_new();

	family(&(struct check_input){ .fabric = run->dump.fabric,
				      .rules = run->request->options.rules,
				      .plan = plan,
				      .analysis = run->analysis },
	       findings);
	events_add_findings(&run->dump, findings);
}

static unsigned plugin_parts(const struct request *request)
{
	const bool *skips = request->skips_stage;

	if (!skips[STAGE_PHY] || !skips[STAGE_CABLES] ||
	    (!skips[STAGE_COUNTERS] && request->extended_speeds != EXTENDED_FOR_NONE))
		return SCAN_PLUGINS | SCAN_PHY;
	return skips[STAGE_NODES_INFO] ? 0 : SCAN_PLUGINS;
}

/* Reads all but the counters, which a scope must be applied to first. */
static bool discover(struct run *run, GError **error)
{
	const struct request *request = run->request;
	const struct plan *plan = request->options.plan;
	const bool *skips = request->skips_stage;
	struct fabric *fabric = wire_scan(run->wire,
					  SCAN_KEEP_RAW | SCAN_CABLE_TEST | plugin_parts(request) |
						  (skips[STAGE_MANAGERS] ? 0 : SCAN_MANAGERS) |
						  (skips[STAGE_PARTITIONS] ? 0 : SCAN_PARTITIONS) |
						  (skips[STAGE_ROUTING] ? 0 : SCAN_TABLES) |
						  (skips[STAGE_ALIAS_GUIDS] ? 0 : SCAN_ALIAS_GUIDS),
					  error);

	if (!fabric)
		return false;
	dump_set_fabric(&run->dump, fabric);
	if (fabric->cut_short)
		return fail(error, "interrupted during discovery; no file was written");
	port_scope_apply(request->scope, &run->dump);

	g_autoptr(PlanMatch) match = plan ? plan_match_new(plan, fabric) : NULL;

	run->analysis = wire_analyse(run->wire, fabric);
	apply_checks(run, check_everything, match);
	apply_checks(run, plugins_check, NULL);
	events_add_unread(&run->dump);
	report_steps(run, STAGE_DISCOVERY);
	return true;
}

static bool sample_again(struct run *run, GError **error)
{
	struct dump *dump = &run->dump;
	double seconds = run->request->options.interval_s;
	int64_t end_us = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);

	for_screen_and_log(run, out)
		fprintf(out, "-I- Going to sleep for %.10g seconds until next counters sample\n\n",
			seconds);
	fflush(stdout);
	for (int64_t now; !interrupt_count() && (now = g_get_monotonic_time()) < end_us;)
		g_usleep(MIN(NAP_US, end_us - now));
	dump->trend = trend_new(fabric_copy_sample(dump->fabric));
	if (!wire_read_counters(run->wire, dump->fabric, dump->in_scope, 0, error))
		return false;
	trend_add(dump->trend, dump->fabric);
	return true;
}

static bool sample_counters(struct run *run, GError **error)
{
	const struct options *options = &run->request->options;
	struct dump *dump = &run->dump;

	if (interrupt_count())
		return fail(error,
			    "interrupted before the counters were touched; no file was written");
	if (!wire_read_counters(run->wire, dump->fabric, dump->in_scope,
				options->clear ? COUNTERS_BELOW(COUNTER_COUNT) : 0, error))
		return false;
	if (options->clear) {
		events_add_uncleared(dump);
		report_step(run, STEP_COUNTERS_CLEAR);
	}
	apply_checks(run, check_counters, NULL);
	report_step(run, STEP_COUNTERS_READ);
	if (options->interval_s > 0 && !sample_again(run, error))
		return false;
	events_add_counts(dump, options->rules);
	if (interrupt_count())
		dump_add_event(
			dump, STEP_COUNTER_VALUES,
			(struct event){ SEVERITY_WARNING, ABOUT_CLUSTER, NONE, "SCAN_INCOMPLETE",
					"The run was interrupted before its time was up", NULL });
	for (enum stage_step step = STEP_COUNTERS_REREAD; step <= STEP_COUNTER_FALLS; step++)
		if (dump->trend || step == STEP_COUNTER_VALUES || step == STEP_COUNTER_OVERFLOWS)
			report_step(run, step);
	if (run->request->ber_test) {
		events_add_ber_test(dump, run->request->ber_reciprocal);
		report_step(run, STEP_BER_TEST);
	}
	return true;
}

static bool report_routes(struct run *run, GError **error)
{
	const struct report report = { .fabric = run->dump.fabric, .analysis = run->analysis };
	g_autofree char *line =
		run->analysis->routes ? describe_routes(run->analysis->routes) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	if (line)
		g_string_printf(text, "-I- %s\n", line);
	append_route_histograms(text, &report);
	for_screen_and_log(run, out) fprintf(out, "%s\n", text->str);
	report_steps(run, STAGE_ROUTING);
	return true;
}

/* The log and the db_csv tell of every stage, this one too, so they can only follow it. */
static bool announce_files(struct run *run, GError **error)
{
	for_screen_and_log(run, out) fputs("-I- The files are written after the Summary\n", out);
	return true;
}

/* The stages that have work of their own. The others report what discovery found. */
static bool (*const stage_work[STAGE_COUNT])(struct run *run, GError **error) = {
	[STAGE_DISCOVERY] = discover,
	[STAGE_COUNTERS] = sample_counters,
	[STAGE_ROUTING] = report_routes,
	[STAGE_REPORTS] = announce_files,
};

static struct stage_result clocks_since(struct stage_result start)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (struct stage_result){
		.ran = true,
		.real_s = g_get_monotonic_time() / 1e6 - start.real_s,
		.user_s = usage.ru_utime.tv_sec + usage.ru_utime.tv_usec / 1e6 - start.user_s,
		.system_s = usage.ru_stime.tv_sec + usage.ru_stime.tv_usec / 1e6 - start.system_s,
	};
}

static bool run_stage(struct run *run, enum stage stage, GError **error)
{
	struct stage_result start = clocks_since((struct stage_result){ 0 });

	for_screen_and_log(run, out) log_write_title(out, stage_infos[stage].title);
	fflush(stdout);
	if (stage_work[stage] && !stage_work[stage](run, error))
		return false;

	const char *unchecked = dump_unchecked(&run->dump, stage);

	/* "finished successfully" would not be true of what nobody read. */
	if (!stage_work[stage] && (!unchecked || stage == STAGE_ALIAS_GUIDS))
		report_steps(run, stage);
	if (unchecked)
		for_screen_and_log(run, out)
			fprintf(out, "-I- Not checked by ibvet: %s\n\n", unchecked);
	run->dump.stages[stage] = clocks_since(start);
	return true;
}

static bool run_stages(struct run *run, GError **error)
{
	const struct request *request = run->request;

	for_screen_and_log(run, out)
	{
		log_write_banner(out, &run->dump);
		for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
			if (request->skips_stage[stage] && request->flag_for[stage])
				fprintf(out, "-W- --%s has no effect, since %s is skipped\n\n",
					request->flag_for[stage], stage_infos[stage].title);
	}
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (!request->skips_stage[stage] && !run_stage(run, stage, error))
			return false;
	run->dump.ended_us = snapshot_time_us();
	for_screen_and_log(run, out) log_write_summaries(out, &run->dump);
	return true;
}

static const char *keep_printable(struct dump *dump, const char *text)
{
	g_autofree char *printable = printable_text(text, strlen(text));

	return dump_printf(dump, "%s", printable);
}

static bool scan_and_write(const struct request *request, struct wire *wire, const char *program,
			   char **flags, GError **error)
{
	g_autofree char *arguments = g_strjoinv(" ", flags);
	char *log = NULL;
	size_t log_size;
	struct run run = { request, wire, .log = open_memstream(&log, &log_size) };

	if (!run.log)
		return fail(error, "out of memory");
	dump_init(&run.dump);
	run.dump.program = keep_printable(&run.dump, program);
	run.dump.arguments = keep_printable(&run.dump, arguments);
	run.dump.extended_speeds = request->extended_speeds;
	run.dump.started_us = snapshot_time_us();

	bool done = run_stages(&run, error);

	if (done)
		output_list(run.log, request, &run.dump);
	fclose(run.log);
	done = done && output_write(request, &run.dump, log, error);
	if (done)
		output_list(stdout, request, &run.dump);
	free(log);
	g_clear_pointer(&run.analysis, analysis_free);
	dump_destroy(&run.dump);
	return done && (!interrupt_count() ||
			fail(error, "interrupted; the files have what was read until then"));
}

static bool choose_port_by_guid(struct request *request, GError **error)
{
	struct options *options = &request->options;
	g_autoptr(GArray) ports = local_ports(options->device, options->port);

	for (guint i = 0; i < ports->len; i++) {
		const struct local_port *port = &g_array_index(ports, struct local_port, i);

		if (port->guid == request->port_guid) {
			options->device = g_intern_string(port->device);
			options->port = port->number;
			return true;
		}
	}
	return fail(error, "no local port%s has the GUID %s; 'ibvet show' lists them",
		    options->device || options->port >= 0 ? " that -i and -p name" : "",
		    guid_label(request->port_guid).text);
}

static bool run_request(struct request *request, const char *program, char **flags, GError **error)
{
	if (request->port_guid && !choose_port_by_guid(request, error))
		return false;

	/* The files come last, and Ctrl-C also ends the reader in "ibdiagnet | tee". */
	signal(SIGPIPE, SIG_IGN);

	g_autoptr(Wire) wire = options_finish(&request->options, error)
				       ? wire_open(&request->options, error)
				       : NULL;

	return wire && output_prepare(request, error) &&
	       scan_and_write(request, wire, program, flags, error);
}

/* The engine's advice names ibvet's own options, and -P means something else here. */
static void respell_advice(GError *error)
{
	GString *message = g_string_new(error->message);

	g_string_replace(message, "-C and -P", "-i and -p", 0);
	g_string_replace(message, "-y or --m-key-file", "--m_key or --m_key_files", 0);
	g_string_replace(message, "one, --from FILE", "one, 'ibvet scan --from FILE'", 0);
	g_free(error->message);
	error->message = g_string_free(message, false);
}

int run_ibdiagnet(const char *program, char **flags, GError **error)
{
	struct request request;

	request_init(&request);
	if (request_parse(&request, flags, error)) {
		if (request.options.help)
			request_write_help(stdout);
		else if (request.version)
			puts("ibvet " IBVET_VERSION);
		else if (!run_request(&request, program, flags, error))
			respell_advice(*error);
	}
	request_destroy(&request);
	/* Scripts that count these lines, and ignore the exit status, must not pass. */
	if (*error)
		puts("-E- ibvet could not complete the run; standard error says why");
	return *error ? EXIT_COULD_NOT_RUN : 0;
}
