/* Runs ibdiagnet's stages, and says on the screen and in the log how each step ended. */
#include "ibdiagnet/session.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/terminal.h"
#include "check/check.h"
#include "ibdiagnet/events.h"
#include "ibdiagnet/log.h"
#include "ibdiagnet/output.h"
#include "ibdiagnet/phy.h"
#include "ibdiagnet/rails.h"
#include "ibdiagnet/scope.h"
#include "mad/local_port.h"
#include "plugin/plugins.h"
#include "report/structure.h"
#include "run/clear.h"
#include "run/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct ibdiagnet_session {
	const struct ibdiagnet_request *request;
	struct wire *wire;
	struct dump dump;
	struct analysis *analysis;
	FILE *log;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared here. */
#define for_screen_and_log(session, out) \
	for (FILE *out = stdout; out; (out) = (out) == stdout ? (session)->log : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static void report_step(struct ibdiagnet_session *session, enum stage_step step)
{
	log_write_step(stdout, &session->dump, step, session->request->screen_limit);
	log_write_step(session->log, &session->dump, step, UINT_MAX);
}

static void report_steps(struct ibdiagnet_session *session, enum stage stage)
{
	for (enum stage_step step = 0; step < STEP_COUNT; step++) {
		if (step_infos[step].stage != stage ||
		    (step == STEP_PHY_RESET && !session->request->resets_phy))
			continue;
		if (session->request->skips_step[step])
			g_array_set_size(session->dump.events[step], 0);
		else
			report_step(session, step);
	}
}

static void apply_checks(struct ibdiagnet_session *session, check_family *family,
			 struct plan_match *plan)
{
	g_autoptr(GPtrArray) findings = findings_new();

	family(&(struct run){ .fabric = session->dump.fabric,
			      .rules = session->request->settings->rules,
			      .plan_match = plan,
			      .analysis = session->analysis },
	       findings);
	events_add_findings(&session->dump, findings);
}

static unsigned plugin_parts(const struct ibdiagnet_request *request)
{
	const bool *skips = request->skips_stage;

	if (!skips[STAGE_PHY] || !skips[STAGE_CABLES] ||
	    (!skips[STAGE_COUNTERS] && request->extended_speeds != EXTENDED_FOR_NONE))
		return SCAN_PLUGINS | SCAN_PHY;
	return skips[STAGE_NODES_INFO] ? 0 : SCAN_PLUGINS;
}

static bool reset_phy(struct ibdiagnet_session *session, GError **error)
{
	struct dump *dump = &session->dump;
	g_autofree const char **failures = g_new0(const char *, dump->fabric->ports->len);

	if (!clear_phy(session->wire, dump->fabric, dump->in_scope, failures, error))
		return false;
	events_add_unreset(dump, failures);
	return true;
}

/* Reads all but the counters, which a scope must be applied to first. */
static bool discover(struct ibdiagnet_session *session, GError **error)
{
	const struct ibdiagnet_request *request = session->request;
	const struct plan *plan = request->settings->plan;
	const bool *skips = request->skips_stage;
	struct fabric *fabric = wire_scan(session->wire,
					  SCAN_KEEP_RAW | SCAN_CABLE_TEST | plugin_parts(request) |
						  (skips[STAGE_MANAGERS] ? 0 : SCAN_MANAGERS) |
						  (skips[STAGE_PARTITIONS] ? 0 : SCAN_PARTITIONS) |
						  (skips[STAGE_ROUTING] ? 0 : SCAN_TABLES) |
						  (skips[STAGE_ALIAS_GUIDS] ? 0 : SCAN_ALIAS_GUIDS),
					  error);

	if (!fabric)
		return false;
	dump_set_fabric(&session->dump, fabric);
	if (fabric->cut_short)
		return fail(error, "interrupted during discovery; no file was written");
	port_scope_apply(request->scope, &session->dump);
	if (request->resets_phy && !skips[STAGE_PHY] && !reset_phy(session, error))
		return false;

	g_autoptr(PlanMatch) match = plan ? source_match_plan(plan, fabric) : NULL;

	session->analysis = wire_analyse(session->wire, fabric);
	apply_checks(session, check_everything, match);
	apply_checks(session, plugins_check, NULL);
	events_add_unread(&session->dump);
	report_steps(session, STAGE_DISCOVERY);
	return true;
}

static bool sample_again(struct ibdiagnet_session *session, GError **error)
{
	struct dump *dump = &session->dump;
	double seconds = session->request->pause_s;
	int64_t end_us = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);

	for_screen_and_log(session, out)
		fprintf(out, "-I- Going to sleep for %.10g seconds until next counters sample\n\n",
			seconds);
	fflush(stdout);
	sleep_until(end_us);
	dump->trend = trend_new(fabric_copy_sample(dump->fabric));
	if (!wire_read_counters(session->wire, dump->fabric, dump->in_scope, 0, error))
		return false;
	trend_add(dump->trend, dump->fabric);
	return true;
}

static bool sample_counters(struct ibdiagnet_session *session, GError **error)
{
	const struct ibdiagnet_request *request = session->request;
	struct dump *dump = &session->dump;

	if (interrupt_count())
		return fail(error,
			    "interrupted before the counters were touched; no file was written");
	if (!wire_read_counters(session->wire, dump->fabric, dump->in_scope,
				request->clears ? COUNTERS_BELOW(COUNTER_COUNT) : 0, error))
		return false;
	if (request->clears) {
		events_add_uncleared(dump);
		report_step(session, STEP_COUNTERS_CLEAR);
	}
	apply_checks(session, check_counters, NULL);
	report_step(session, STEP_COUNTERS_READ);
	if (request->pause_s > 0 && !sample_again(session, error))
		return false;
	events_add_counts(dump, request->settings->rules);
	if (interrupt_count())
		dump_add_event(
			dump, STEP_COUNTER_VALUES,
			(struct event){ SEVERITY_WARNING, ABOUT_CLUSTER, NONE, "SCAN_INCOMPLETE",
					"The run was interrupted before its time was up", NULL });
	for (enum stage_step step = STEP_COUNTERS_REREAD; step <= STEP_COUNTER_FALLS; step++)
		if (dump->trend || step == STEP_COUNTER_VALUES || step == STEP_COUNTER_OVERFLOWS)
			report_step(session, step);
	if (session->request->ber_test) {
		events_add_ber_test(dump, session->request->ber_reciprocal);
		report_step(session, STEP_BER_TEST);
	}
	return true;
}

static bool report_routes(struct ibdiagnet_session *session, GError **error)
{
	const struct run run = { .fabric = session->dump.fabric, .analysis = session->analysis };
	g_autofree char *line =
		session->analysis->routes ? describe_routes(session->analysis->routes) : NULL;
	g_autoptr(GString) text = g_string_new(NULL);

	if (line)
		g_string_printf(text, "-I- %s\n", line);
	append_route_histograms(text, &run);
	for_screen_and_log(session, out) fprintf(out, "%s\n", text->str);
	report_steps(session, STAGE_ROUTING);
	return true;
}

static bool report_rails(struct ibdiagnet_session *session, GError **error)
{
	events_add_rails(&session->dump, session->analysis, session->request->rail_filter);
	report_steps(session, STAGE_RAILS);
	return true;
}

/* As warnings, so that a script which counts them does not take the report for a clean one. */
static bool report_left_out(struct ibdiagnet_session *session, GError **error)
{
	const GPtrArray *left_out = session->request->left_out;

	for (guint i = 0; i < left_out->len; i++)
		dump_add_event(&session->dump, STEP_LEFT_OUT,
			       (struct event){ SEVERITY_WARNING, ABOUT_CLUSTER, NONE,
					       "REPORT_LEFT_OUT", left_out->pdata[i], NULL });
	for_screen_and_log(session, out)
		log_write_step(out, &session->dump, STEP_LEFT_OUT, UINT_MAX);
	return true;
}

/* The log and the db_csv tell of every stage, this one too, so they can only follow it. */
static bool announce_files(struct ibdiagnet_session *session, GError **error)
{
	for_screen_and_log(session, out)
		fputs("-I- The files are written after the Summary\n", out);
	return true;
}

/* The stages that have work of their own. The others report what discovery found. */
static bool (*const stage_work[STAGE_COUNT])(struct ibdiagnet_session *session, GError **error) = {
	[STAGE_DISCOVERY] = discover,	    [STAGE_COUNTERS] = sample_counters,
	[STAGE_ROUTING] = report_routes,    [STAGE_RAILS] = report_rails,
	[STAGE_LEFT_OUT] = report_left_out, [STAGE_REPORTS] = announce_files,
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

static bool run_stage(struct ibdiagnet_session *session, enum stage stage, GError **error)
{
	struct stage_result start = clocks_since((struct stage_result){ 0 });

	for_screen_and_log(session, out) log_write_title(out, stage_infos[stage].title);
	fflush(stdout);
	if (stage_work[stage] && !stage_work[stage](session, error))
		return false;

	const char *unchecked = dump_unchecked(&session->dump, stage);

	/* "finished successfully" would not be true of what nobody read. */
	if (!stage_work[stage] && (!unchecked || stage == STAGE_ALIAS_GUIDS))
		report_steps(session, stage);
	if (unchecked)
		for_screen_and_log(session, out)
			fprintf(out, "-I- Not checked by ibvet: %s\n\n", unchecked);
	session->dump.stages[stage] = clocks_since(start);
	return true;
}

static bool run_stages(struct ibdiagnet_session *session, GError **error)
{
	const struct ibdiagnet_request *request = session->request;

	for_screen_and_log(session, out)
	{
		log_write_banner(out, &session->dump);
		for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
			if (request->skips_stage[stage] && request->flag_for[stage])
				fprintf(out, "-W- --%s has no effect, since %s is skipped\n\n",
					request->flag_for[stage], stage_infos[stage].title);
	}
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		if (!request->skips_stage[stage] && !run_stage(session, stage, error))
			return false;
	session->dump.ended_us = snapshot_time_us();
	for_screen_and_log(session, out) log_write_summaries(out, &session->dump);
	return true;
}

static const char *keep_printable(struct dump *dump, const char *text)
{
	g_autofree char *printable = printable_text(text, strlen(text));

	return dump_printf(dump, "%s", printable);
}

static bool scan_and_write(const struct ibdiagnet_request *request, struct wire *wire,
			   const char *program, char **flags, GError **error)
{
	g_autofree char *arguments = g_strjoinv(" ", flags);
	char *log = NULL;
	size_t log_size;
	struct ibdiagnet_session session = { request, wire,
					     .log = open_memstream(&log, &log_size) };

	if (!session.log)
		return fail(error, "out of memory");
	dump_init(&session.dump);
	session.dump.program = keep_printable(&session.dump, program);
	session.dump.arguments = keep_printable(&session.dump, arguments);
	session.dump.extended_speeds = request->extended_speeds;
	session.dump.per_lane = request->per_lane;
	session.dump.started_us = snapshot_time_us();

	bool done = run_stages(&session, error);

	if (done)
		output_list(session.log, request, &session.dump);
	fclose(session.log);
	done = done && output_write(request, &session.dump, log, error);
	if (done)
		output_list(stdout, request, &session.dump);
	free(log);
	g_clear_pointer(&session.analysis, analysis_free);
	dump_destroy(&session.dump);
	return done && (!interrupt_count() ||
			fail(error, "interrupted; the files have what was read until then"));
}

bool ibdiagnet_run(const struct ibdiagnet_request *request, const char *program, char **flags,
		   GError **error)
{
	g_autoptr(Wire) wire = wire_open(request->settings, error);

	return wire && output_prepare(request, error) &&
	       scan_and_write(request, wire, program, flags, error);
}
