#include "cli/outcome.h"

#include "base/host_list.h"
#include "check/restarts.h"
#include "cli/archive.h"
#include "cli/terminal.h"
#include "fabric/names.h"
#include "finding/triage.h"
#include "plugin/plugins.h"
#include "report/table.h"
#include "store/past.h"

#include <string.h>

static void triage_today(GPtrArray *findings, const struct fabric *fabric,
			 const struct rules *rules)
{
	GDate today;

	g_date_clear(&today, 1);
	g_date_set_time_t(&today, time(NULL));
	triage(findings, fabric, rules, &today);
}

GPtrArray *judge(check_family *family, const struct check_input *input)
{
	GPtrArray *findings = findings_new();

	family(input, findings);
	triage_today(findings, input->fabric, input->rules);
	return findings;
}

static struct check_input input_of(const struct options *options,
				   const struct conclusion *conclusion)
{
	return (struct check_input){ conclusion->fabric,  options->rules, conclusion->trend,
				     conclusion->is_soak, NULL,		  conclusion->analysis };
}

/* Not triaged. */
static GPtrArray *check_snapshot(const struct options *options, struct conclusion *conclusion)
{
	struct fabric *fabric = conclusion->fabric;
	g_autoptr(PlanMatch) match = options->plan ? plan_match_new(options->plan, fabric) : NULL;
	struct check_input input = input_of(options, conclusion);
	GPtrArray *findings = findings_new();

	fabric->topics = (fabric->topics & ~(1U << TOPIC_CABLING)) | (match != NULL)
									     << TOPIC_CABLING;
	input.plan = match;
	if (match)
		conclusion->plan = plan_match_tally(match, fabric);
	plugins_check(&input, findings);
	check_everything(&input, findings);
	return findings;
}

GPtrArray *judge_snapshot(const struct options *options, struct conclusion *conclusion)
{
	GPtrArray *findings = check_snapshot(options, conclusion);

	triage_today(findings, conclusion->fabric, options->rules);
	return findings;
}

struct report report_of(const struct conclusion *conclusion)
{
	return (struct report){
		.fabric = conclusion->fabric,
		.baseline_us = conclusion->trend ? trend_start_us(conclusion->trend) : 0,
		.trend = conclusion->trend,
		.soak = conclusion->soak,
		.analysis = conclusion->analysis,
		.probing = conclusion->probe.probing,
		.plan = conclusion->plan,
	};
}

/* Drops a little older than the rules look can still be what keeps a link flapping. */
static void check_drops(const struct check_input *input, struct store *store, GPtrArray *findings)
{
	enum {
		PERIODS_BACK = 4
	};
	const struct flapping_rules *rules = &input->rules->flapping;
	g_autoptr(GArray) rises = list_rises(input);

	store_save_rises(store, input->fabric, rises);

	g_autoptr(GArray) drops = store_load_drops(
		store, input->fabric,
		input->fabric->time_us -
			(int64_t)(PERIODS_BACK * (rules->window_s + rules->quiet_s) * 1e6));

	check_flapping(input, drops, findings);
}

static void check_in_store(const struct options *options, const struct conclusion *conclusion,
			   struct store *store, GPtrArray *findings)
{
	struct check_input input = input_of(options, conclusion);
	GPtrArray *found = findings_new();

	if (store && conclusion->kind && !g_str_equal(conclusion->kind, SCAN_KIND_IMPORT))
		check_drops(&input, store, found);
	store_run_rules(store, options->rules->queries, conclusion->fabric, found);
	drop_outside_scope(&input, found);
	g_ptr_array_extend_and_steal(findings, found);
}

/* What a soak was to prove is not proved, so it must not pass. */
static void note_interruption(GPtrArray *findings, const struct fabric *fabric,
			      const struct soak_result *soak)
{
	finding_set_action(finding_add(findings, CHECK_SCAN_INCOMPLETE, SEVERITY_WARNING,
				       "the watch ended after %s of %s",
				       duration_label(soak->totals.seconds).text,
				       duration_label(soak->planned_seconds).text),
			   "run it again, if you need the whole time");
	triage_rank(findings, fabric);
}

static void date_findings(const struct options *options, const struct conclusion *conclusion,
			  struct store *store, const GPtrArray *findings)
{
	g_autoptr(GPtrArray) names = g_ptr_array_copy(options->hosts, NULL, NULL);

	g_ptr_array_set_free_func(names, NULL);

	g_autofree char *hosts = names->len ? host_list_compress(names) : NULL;

	if (hosts || conclusion->is_for_a_clear)
		store_narrow_scan(store, conclusion->is_for_a_clear ? SCAN_KIND_CLEAR : hosts);
	store_date_findings(store, conclusion->fabric, findings);
}

GPtrArray *judge_and_save(const struct options *options, struct conclusion *conclusion,
			  char **folder, GError **error)
{
	struct report report = report_of(conclusion);
	bool is_checked = !is_of_a_probe_alone(&report);
	GPtrArray *findings = is_checked ? check_snapshot(options, conclusion) : findings_new();
	g_auto(Archive) archive = { 0 };

	if (conclusion->probe.findings)
		g_ptr_array_extend_and_steal(findings,
					     g_steal_pointer(&conclusion->probe.findings));
	archive_begin(&archive, options, conclusion->kind, &report);
	if (is_checked)
		check_in_store(options, conclusion, archive.store, findings);
	triage_today(findings, conclusion->fabric, options->rules);
	if (report.soak && report.soak->interrupted && findings_verdict(findings) == SEVERITY_INFO)
		note_interruption(findings, conclusion->fabric, report.soak);

	g_autoptr(GArray) timelines =
		archive.is_saving
			? store_load_timelines(archive.store, conclusion->fabric, findings)
			: NULL;

	if (archive.is_saving)
		date_findings(options, conclusion, archive.store, findings);
	if (archive.is_saving && !g_strcmp0(conclusion->kind, SCAN_KIND_SCAN))
		store_thin(archive.store, &options->rules->history, conclusion->fabric->time_us);
	report.plan = conclusion->plan;
	report.timelines = timelines;
	report.findings = findings;
	*folder = archive_end(&archive, &report, error) ? g_steal_pointer(&archive.folder) : NULL;
	return findings;
}

bool record(const struct options *options, const char *kind, struct fabric *fabric, GError **error)
{
	g_autoptr(Trend) trend = g_str_equal(kind, SCAN_KIND_CLEAR)
					 ? NULL
					 : trend_from_history(options, NULL, fabric);
	g_autoptr(Analysis) analysis = analysis_new(fabric, options->hosts, options->service_level);
	struct conclusion conclusion = { .kind = kind,
					 .fabric = fabric,
					 .analysis = analysis,
					 .trend = trend,
					 .is_for_a_clear = !g_str_equal(kind, SCAN_KIND_BASELINE) };
	g_autofree char *folder = NULL;
	g_autoptr(GPtrArray) findings = judge_and_save(options, &conclusion, &folder, error);
	g_autoptr(GPtrArray) rises = g_ptr_array_new();

	for (guint i = 0; i < findings->len; i++)
		if (((struct finding *)findings->pdata[i])->check == &checks[CHECK_COUNTER_RISING])
			g_ptr_array_add(rises, findings->pdata[i]);
	if (rises->len) {
		fputs("Since the last stored scan:\n", stderr);
		write_findings(stderr, &(struct report){ .fabric = fabric, .findings = rises },
			       terminal_style(stderr));
	}
	return folder != NULL;
}

static void print_hosts_to_drain(const struct report *report)
{
	struct undrained left = write_hosts_to_drain(stdout, report);

	if (left.nameless_adapters)
		fprintf(stderr, "ibvet: left out %s adapter%s without a plain host name\n",
			count_label(left.nameless_adapters).text, plural_s(left.nameless_adapters));
	if (left.silent_ports)
		fprintf(stderr, "ibvet: left out whatever is behind %s silent port%s\n",
			count_label(left.silent_ports).text, plural_s(left.silent_ports));
}

void print_report(const struct options *options, const struct report *report, const char *folder)
{
	struct text_style style = terminal_style(stdout);

	style.folder = folder;
	if (options->all)
		style.height = 0;
	if (format_is(options, "hostlist"))
		print_hosts_to_drain(report);
	else if (format_is(options, "json"))
		write_report_json(stdout, report);
	else if (format_is(options, "csv") && options->continues_output)
		table_write_csv_rows(stdout, &violations_table, report);
	else if (format_is(options, "csv"))
		table_write_csv(stdout,
				is_of_a_probe_alone(report) ? &measurements_table
							    : &violations_table,
				report);
	else if (!options->quiet || findings_verdict(report->findings) ||
		 (report->probing && report->probing->is_plan))
		write_verdict(stdout, report, style);
}

int conclude(const struct options *options, struct conclusion *conclusion)
{
	g_autofree char *folder = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(GPtrArray) findings = judge_and_save(options, conclusion, &folder, &error);
	struct report report = report_of(conclusion);

	if (error) {
		g_autofree char *cause = printable_text(error->message, strlen(error->message));

		fprintf(stderr, "ibvet: the scan was not saved in full: %s\n", cause);
		finding_add(findings, CHECK_SCAN_NOT_SAVED, SEVERITY_WARNING, "%s", cause);
		triage_rank(findings, conclusion->fabric);
	}
	report.findings = findings;
	print_report(options, &report, folder);
	probe_result_clear(&conclusion->probe);
	return findings_verdict(findings);
}

int conclude_probe(const struct options *options, struct fabric *fabric,
		   struct probe_result *result)
{
	/* The snapshot was read, but not checked. */
	fabric->topics &= 1U << TOPIC_THROUGHPUT;
	fabric->duration_us = snapshot_time_us() - fabric->time_us;
	return conclude(options, &(struct conclusion){
					 .kind = result->probing->is_plan ? NULL : SCAN_KIND_PROBE,
					 .fabric = fabric,
					 .probe = *result });
}
