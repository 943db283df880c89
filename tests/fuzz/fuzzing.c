#include "fuzzing.h"

#include "check/check.h"
#include "check/differences.h"
#include "finding/triage.h"
#include "import/import.h"
#include "import/rules_file.h"
#include "report/report.h"

#include <sys/mman.h>
#include <unistd.h>

/* A failed precondition in GLib, or an error that is set twice, is a defect too. */
__attribute__((constructor)) static void make_warnings_fatal(void)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static struct label path;
	static int file = -1;

	if (file < 0) {
		file = memfd_create("input", 0);
		path = label_printf("/proc/self/fd/%d", file);
	}
	if (ftruncate(file, 0) || pwrite(file, data, size, 0) != (ssize_t)size)
		g_error("cannot write the input to %s", path.text);
	return path.text;
}

char *fuzz_text(const uint8_t *data, size_t size)
{
	return text_file_read(fuzz_file(data, size), MAX_DUMP_BYTES, NULL);
}

struct fabric *fuzz_sample_fabric(void)
{
	g_autofree char *text = text_file_read(SAMPLE_FABRIC, MAX_DUMP_BYTES, NULL);
	struct imported imported;

	if (!text || !import_dump("sample", text, &imported, NULL))
		g_error("cannot read %s", SAMPLE_FABRIC);
	return imported.fabric;
}

static const struct rules *default_rules(void)
{
	static struct rules *rules;

	if (!rules) {
		rules = rules_new();
		rules_parse(rules, shipped_rules("default"), NULL);
	}
	return rules;
}

static void write_reports(const struct run *run)
{
	g_autofree char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);

	write_verdict(out, run, (struct text_style){ .width = 80 });
	write_report_json(out, run);
	write_topology_top(out, run->fabric);
	write_ibnetdiscover(out, run);
	write_slurm_topology(out, run);
	write_dot(out, run);
	fclose(out);
}

void fuzz_judge(const struct fabric *fabric, const struct rules *rules, const struct plan *plan)
{
	g_autoptr(PlanMatch) match = plan ? import_match_plan(plan, fabric) : NULL;
	g_autoptr(GPtrArray) findings = findings_new();
	g_autoptr(GPtrArray) hosts = g_ptr_array_new();
	g_autoptr(Analysis) analysis = analysis_new(fabric, hosts, 0);
	struct run run = { .kind = RUN_IMPORT,
			   .rules = rules ? rules : default_rules(),
			   .fabric = (struct fabric *)fabric,
			   .analysis = analysis,
			   .plan_match = match,
			   .topics = fabric->topics,
			   .summary = fabric_summary(fabric),
			   .findings = findings };
	GDate today;

	g_date_clear(&today, 1);
	g_date_set_dmy(&today, 1, G_DATE_JUNE, 2030);
	check_everything(&run, findings);
	triage_screen(findings, fabric, run.rules, &today);
	check_completeness(&run, findings);
	triage_group(findings, fabric);
	write_reports(&run);
}

static const struct fabric *sample(void)
{
	static struct fabric *fabric;

	return fabric ? fabric : (fabric = fuzz_sample_fabric());
}

void fuzz_snapshot(const struct fabric *fabric)
{
	g_autoptr(Plan) plan = plan_new();

	plan_add_fabric(plan, sample(), false);
	fuzz_judge(fabric, NULL, plan);
	g_array_unref(find_differences(sample(), fabric));
	g_array_unref(find_differences(fabric, sample()));
}

int fuzz_dump(dump_reader *read, const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Draft) draft = draft_new("dump");
	g_autoptr(GError) error = NULL;

	if (!text || !read(draft, text, &error) || !draft->nodes->len)
		return 0;

	g_autoptr(Fabric) fabric = draft_build(draft, false);
	g_autoptr(Fabric) baseline = draft_build(draft, true);

	fuzz_snapshot(fabric);
	g_array_unref(find_differences(baseline, fabric));
	return 0;
}

int fuzz_details(dump_reader *read, const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autofree char *database = text_file_read(SAMPLE_DB_CSV, MAX_DUMP_BYTES, NULL);
	g_autoptr(Draft) draft = draft_new("dump");
	g_autoptr(GError) error = NULL;

	if (!database || !read_db_csv(draft, database, &error))
		g_error("cannot read %s", SAMPLE_DB_CSV);
	if (!text || !read(draft, text, &error))
		return 0;

	g_autoptr(Fabric) fabric = draft_build(draft, false);

	fuzz_judge(fabric, NULL, NULL);
	return 0;
}

int fuzz_plan(plan_reader *read, const uint8_t *data, size_t size)
{
	g_autofree char *text = fuzz_text(data, size);
	g_autoptr(Plan) plan = plan_new();
	g_autoptr(GError) error = NULL;

	if (text && read(plan, "plan", text, &error))
		fuzz_judge(sample(), NULL, plan);
	return 0;
}
